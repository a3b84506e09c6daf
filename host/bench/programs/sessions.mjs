// Prints the milliseconds that listing every conversation takes, and then reading 300 of them.
import { getSessionMessages, listSessions } from "@anthropic-ai/claude-agent-sdk";

const [conversations, messagesEach] = process.argv.slice(2).map(Number);

const start = performance.now();
const all = await listSessions();
const listed = performance.now();
let messages = 0;
for (const { sessionId } of all.slice(0, 300)) messages += (await getSessionMessages(sessionId)).length;
const read = performance.now();

if (all.length !== conversations || messages !== 300 * messagesEach)
  throw new Error(`found ${all.length} conversations and ${messages} messages`);
console.log(JSON.stringify([listed - start, read - listed]));
