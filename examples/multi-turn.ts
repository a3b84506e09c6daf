// A session is one conversation in one CLI process, so each turn knows the earlier ones.
import { session } from "agoja";

await using chat = session();

const review = await chat.send("Read cart.js. What is its worst bug?");
console.log(review.text);

const advice = await chat.send("How would you fix that? Change nothing yet.");
console.log(advice.text);
