/**
 * A first-in, first-out list. Array.prototype.shift moves every element, which makes a long queue quadratic.
 * @template T
 */
class Queue {
  /** @type {(T | undefined)[]} */
  #items = [];
  #head = 0;

  get length() {
    return this.#items.length - this.#head;
  }
  get first() {
    return this.#items[this.#head];
  }
  /** @param {T} item */
  push(item) {
    this.#items.push(item);
  }
  /** @param {T} item */
  unshift(item) {
    if (this.#head > 0) this.#items[--this.#head] = item;
    else this.#items.unshift(item);
  }
  /** The queue must not be empty. */
  shift() {
    const item = /** @type {T} */ (this.#items[this.#head]);
    this.#items[this.#head++] = undefined;
    if (this.#head * 2 >= this.#items.length) {
      this.#items = this.#items.slice(this.#head);
      this.#head = 0;
    }
    return item;
  }
}

/**
 * An async iterator over values that are pushed into it.
 * @template T
 */
class Channel {
  /** @type {Queue<T>} */
  #values = new Queue();
  /** @type {Queue<(result: Promise<IteratorResult<T, undefined>>) => void>} */
  #readers = new Queue();
  /** @type {{ error: unknown } | undefined} */
  #failure;
  #closed = false;
  #hooks;

  /** @param {{ onEmpty?: () => void, onClose?: () => void }} hooks onEmpty is called when a reader has to wait. */
  constructor(hooks) {
    this.#hooks = hooks;
  }
  /**
   * Returns whether a reader was waiting.
   * @param {T} value
   */
  push(value) {
    if (this.#closed) return false;
    this.#values.push(value);
    if (!this.#readers.length) return false;
    this.#readers.shift()(this.next());
    return true;
  }
  /** @param {unknown} error */
  fail(error) {
    if (!this.#closed) this.#failure = { error };
    this.end();
  }
  end() {
    if (this.#closed) return;
    this.#closed = true;
    this.#hooks.onClose?.();
    while (this.#readers.length) this.#readers.shift()(this.next());
  }
  /** @returns {Promise<IteratorResult<T, undefined>>} */
  next() {
    if (this.#values.length) return Promise.resolve({ value: this.#values.shift(), done: false });
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) return Promise.reject(failure.error);
    if (this.#closed) return Promise.resolve({ value: undefined, done: true });
    return new Promise((resolve) => {
      this.#readers.push(resolve);
      this.#hooks.onEmpty?.();
    });
  }
  static {
    // With this, `for await` takes a value that is ready without a promise for it. Undefined means: call next.
    Object.assign(Channel.prototype.next, {
      /** @this {Channel<unknown>} */
      agojaPoll() {
        return this.#values.first === undefined ? undefined : this.#values.shift();
      },
    });
  }
  return() {
    this.#values = new Queue();
    this.#failure = undefined;
    this.end();
    return this.next();
  }
  [Symbol.asyncIterator]() {
    return this;
  }
}

module.exports = { Channel, Queue };
