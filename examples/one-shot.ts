// Await a turn for its result.
import { query } from "agoja";

const { text, costUsd } = await query("In one sentence, what does cart.js do?");
console.log(text);
console.log(`That cost $${costUsd?.toFixed(4)}.`);
