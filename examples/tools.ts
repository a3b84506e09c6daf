// Give the model a tool that runs in the script. Its arguments are checked, and typed, by the schema.
import { query, tool } from "agoja";

const shelves = new Map([
  ["tea", 12],
  ["coffee", 0],
]);

const stock = tool(
  "stock",
  "How many units of a product are in stock",
  { type: "object", properties: { product: { type: "string" } }, required: ["product"] },
  ({ product }) => {
    // The model reads a thrown error and can try again.
    if (!shelves.has(product)) throw new Error(`We sell only ${[...shelves.keys()].join(" and ")}.`);
    return { product, units: shelves.get(product) };
  },
);

export default async function () {
  return (await query("Can I order five boxes of green tea?", { customTools: [stock] })).text;
}
