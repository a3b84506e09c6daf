// Iterate a turn to see its messages as they come. The same turn can then be awaited for its result.
import { query } from "agoja";

const turn = query("Explain how the tests of this project are run.", { includePartialMessages: true });

for await (const message of turn) {
  if (message.type !== "stream_event") continue;
  const { event } = message;
  if (event.type === "content_block_start" && event.content_block.type === "tool_use") {
    console.log(`[${event.content_block.name}]`);
  } else if (event.type === "content_block_delta" && event.delta.type === "text_delta") {
    process.stdout.write(event.delta.text);
  }
}

console.log(`\n${(await turn).numTurns} calls to the model`);
