const native = require("./native.cjs");
const { inspect } = native;

/** @typedef {string | symbol} Name */
/** @typedef {((...args: any[]) => unknown) & { listener?: Listener }} Listener */

/** @type {WeakMap<object, Map<Name, Listener[]>>} */
const tables = new WeakMap();
/** @type {WeakMap<object, number>} */
const limits = new WeakMap();

/** @param {object} emitter */
function tableOf(emitter) {
  let table = tables.get(emitter);
  if (!table) {
    table = new Map();
    tables.set(emitter, table);
  }
  return table;
}

/** @param {Emitter} emitter @param {Name} name @param {Listener} listener @param {boolean} first @param {boolean} once */
function add(emitter, name, listener, first, once) {
  if (typeof listener !== "function") native.wrongType("listener", "of type function", listener);
  const table = tableOf(emitter);
  if (table.has("newListener")) emitter.emit("newListener", name, listener);
  let entry = listener;
  if (once) {
    let fired = false;
    entry = (...args) => {
      if (fired) return;
      fired = true;
      emitter.removeListener(name, entry);
      return listener.apply(emitter, args);
    };
    entry.listener = listener;
  }
  const list = table.get(name) ?? [];
  list[first ? "unshift" : "push"](entry);
  table.set(name, list);
  return emitter;
}

class Emitter {
  /** @param {Name} name @param {Listener} listener */
  on(name, listener) {
    add(this, name, listener, false, false);
    return this;
  }
  /** @param {Name} name @param {Listener} listener */
  addListener(name, listener) {
    return this.on(name, listener);
  }
  /** @param {Name} name @param {Listener} listener */
  once(name, listener) {
    return add(this, name, listener, false, true);
  }
  /** @param {Name} name @param {Listener} listener */
  prependListener(name, listener) {
    return add(this, name, listener, true, false);
  }
  /** @param {Name} name @param {Listener} listener */
  prependOnceListener(name, listener) {
    return add(this, name, listener, true, true);
  }
  /** @param {Name} name @param {Listener} listener */
  removeListener(name, listener) {
    const table = tableOf(this);
    const list = table.get(name) ?? [];
    let index = list.lastIndexOf(listener);
    if (index < 0) index = list.findLastIndex((entry) => entry.listener === listener);
    if (index < 0) return this;
    if (list.length === 1) table.delete(name);
    else list.splice(index, 1);
    if (table.has("removeListener")) this.emit("removeListener", name, listener.listener ?? listener);
    return this;
  }
  /** @param {Name} name @param {Listener} listener */
  off(name, listener) {
    return this.removeListener(name, listener);
  }
  /** @param {Name} [name] */
  removeAllListeners(name) {
    if (name === undefined) tableOf(this).clear();
    else tableOf(this).delete(name);
    return this;
  }
  /** @param {Name} name @param {unknown[]} args */
  emit(name, ...args) {
    const list = tables.get(this)?.get(name);
    if (list?.length === 1) list[0].apply(this, args);
    else if (list) for (const listener of list.slice()) listener.apply(this, args);
    else if (name === "error") {
      if (args[0] instanceof Error) throw args[0];
      throw native.error("Error", "ERR_UNHANDLED_ERROR", `Unhandled error. (${inspect(args[0])})`);
    }
    return list !== undefined;
  }
  /** @param {Name} name */
  rawListeners(name) {
    return [...(tableOf(this).get(name) ?? [])];
  }
  /** @param {Name} name */
  listeners(name) {
    return (tableOf(this).get(name) ?? []).map((entry) => entry.listener ?? entry);
  }
  /** @param {Name} name */
  listenerCount(name) {
    return tableOf(this).get(name)?.length ?? 0;
  }
  eventNames() {
    return [...tableOf(this).keys()];
  }
  /** @param {number} limit */
  setMaxListeners(limit) {
    limits.set(this, limit);
    return this;
  }
  getMaxListeners() {
    return limits.get(this) ?? 10;
  }
}

/**
 * Calls listener for an event of an emitter or an EventTarget, until the result is called.
 * @param {any} source @param {Name} name @param {Listener} listener
 */
function subscribe(source, name, listener) {
  const isEmitter = typeof source.on === "function";
  source[isEmitter ? "on" : "addEventListener"](name, listener);
  return () => source[isEmitter ? "removeListener" : "removeEventListener"](name, listener);
}

/**
 * Iterates over the arguments of each event.
 * @param {any} source @param {Name} name @param {{ signal?: AbortSignal, close?: Name[] }} [options]
 */
function on(source, name, { signal, close = [] } = {}) {
  const { Channel } = require("./channel.cjs");
  /** @type {(() => void)[]} */
  const subscriptions = [];
  /** @type {InstanceType<typeof Channel<any[]>>} */
  const channel = new Channel({
    onClose() {
      for (const off of subscriptions) off();
    },
  });
  subscriptions.push(subscribe(source, name, (...args) => channel.push(args)));
  if (name !== "error") subscriptions.push(subscribe(source, "error", (error) => channel.fail(error)));
  for (const last of close) subscriptions.push(subscribe(source, last, () => channel.end()));
  if (signal) subscriptions.push(require("./abort.cjs").onAbort(signal, (error) => channel.fail(error)));
  return channel;
}

/** @param {any} source @param {Name} name @param {{ signal?: AbortSignal }} [options] */
async function once(source, name, options) {
  for await (const args of on(source, name, options)) return args;
}

// Older code inherits with EventEmitter.call(this), which a class would refuse.
function EventEmitter() {}
EventEmitter.prototype = Emitter.prototype;
Emitter.prototype.constructor = EventEmitter;

module.exports = Object.assign(/** @type {typeof Emitter} */ (/** @type {unknown} */ (EventEmitter)), {
  EventEmitter: /** @type {typeof Emitter} */ (/** @type {unknown} */ (EventEmitter)),
  on,
  once,
  defaultMaxListeners: 10,
  /** No limit is enforced, so there is nothing to raise. */
  setMaxListeners() {},
});
