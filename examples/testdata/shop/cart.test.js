import assert from "node:assert";
import test from "node:test";
import * as cart from "./cart.js";

test("counts each item as often as it was ordered", () => {
  assert.equal(cart.total([{ price: 250, quantity: 4 }]), 1000);
});

test("takes a discount in percent", () => {
  assert.equal(cart.total([{ price: 1000, quantity: 1 }], 15), 850);
});
