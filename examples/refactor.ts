// Chain two conversations, and resume each by its id: an author who may edit, and a reviewer who only reads.
import { type Options, query } from "agoja";

const author: Options = { permissionMode: "acceptEdits", tools: ["Read", "Edit"] };
const reviewer: Options = { tools: ["Read"], appendSystemPrompt: "You review refactorings. Be brief." };

const change = await query("In cart.js, move the sum into a function of its own.", author);
const review = await query(`Review this change to cart.js: ${change.text}`, reviewer);
console.log(`Review: ${review.text}`);

// Each resumed conversation remembers its own first turn and nothing of the other's.
const revision = await query(`A reviewer says: ${review.text}`, { ...author, resume: change.sessionId });
const verdict = await query(`The author answers: ${revision.text}`, { ...reviewer, resume: review.sessionId });
console.log(`Verdict: ${verdict.text}`);
