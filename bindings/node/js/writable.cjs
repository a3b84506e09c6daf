const native = require("./native.cjs");
const { Queue } = require("./channel.cjs");
const { Stream } = require("./stream_base.cjs");

/** @typedef {(error?: Error | null) => void} Done */

/**
 * Adds the writing half to a class, so that a duplex stream can have both.
 * @param {typeof Stream} Base
 */
const writing = (Base) =>
  class Writable extends Base {
    /** @type {InstanceType<typeof Queue<{ chunk: any, encoding: string, done?: Done }>>} */
    #writes = new Queue();
    #busy = false;
    #keepsStrings;
    writableLength = 0;
    writableNeedDrain = false;
    writableEnded = false;
    writableFinished = false;

    /** @param {any} [options] */
    constructor(options) {
      super(options);
      this.writableObjectMode = Boolean(options?.objectMode || options?.writableObjectMode);
      this.writableHighWaterMark = options?.highWaterMark ?? (this.writableObjectMode ? 16 : 16384);
      this.#keepsStrings = this.writableObjectMode || options?.decodeStrings === false;
    }
    get writable() {
      return !this.destroyed && !this.writableEnded;
    }
    /** @param {any} _chunk @param {string} _encoding @param {Done} done */
    _write(_chunk, _encoding, done) {
      done(native.error("Error", "ERR_METHOD_NOT_IMPLEMENTED", "The _write() method is not implemented"));
    }
    /** @param {Done} done */
    _final(done) {
      done();
    }

    /** @param {any} data @param {any[]} rest an encoding and a callback, each optional */
    write(data, ...rest) {
      const done = rest.find((argument) => typeof argument === "function");
      const encoding = typeof rest[0] === "string" ? rest[0] : "utf8";
      if (!this.writableObjectMode && typeof data !== "string" && !ArrayBuffer.isView(data)) {
        native.wrongType("chunk", "of type string or an instance of Buffer or Uint8Array", data);
      }
      if (!this.writable) {
        const error = this.writableEnded
          ? native.error("Error", "ERR_STREAM_WRITE_AFTER_END", "write after end")
          : native.error("Error", "ERR_STREAM_DESTROYED", "Cannot call write after a stream was destroyed");
        if (done) process.nextTick(done, error);
        this.destroy(error);
        return false;
      }
      const chunk =
        typeof data === "string" && !this.#keepsStrings ? Buffer.from(data, /** @type {any} */ (encoding)) : data;
      this.#writes.push({ chunk, encoding: typeof chunk === "string" ? encoding : "buffer", done });
      this.writableLength += this.writableObjectMode ? 1 : chunk.length;
      this.#advance();
      const full = this.writableLength >= this.writableHighWaterMark;
      this.writableNeedDrain ||= full;
      return !full && !this.destroyed;
    }
    /** @param {any[]} rest data, an encoding and a callback, each optional */
    end(...rest) {
      if (typeof rest.at(-1) === "function") {
        const done = rest.pop();
        require("./finished.cjs").finished(this, { readable: false }, done);
      }
      if (rest[0] !== undefined && rest[0] !== null) this.write(rest[0], rest[1]);
      if (this.writableEnded) return this;
      this.writableEnded = true;
      process.nextTick(() => this.#advance());
      return this;
    }
    cork() {}
    uncork() {}

    // A loop, so that a _write that calls back at once does not deepen the stack.
    #advance() {
      while (!this.#busy && !this.destroyed && this.#writes.length) {
        const { chunk, encoding, done } = this.#writes.shift();
        let returned = false;
        this.#busy = true;
        this._write(chunk, encoding, (error) => {
          this.#busy = false;
          this.writableLength -= this.writableObjectMode ? 1 : chunk.length;
          if (done) process.nextTick(done, error ?? null);
          if (error) this.destroy(error);
          else if (returned) this.#advance();
        });
        returned = true;
      }
      if (this.#busy || this.destroyed) return;
      if (this.writableEnded) {
        this.#busy = true;
        this._final((error) => (error ? this.destroy(error) : process.nextTick(() => this.#finish())));
      } else if (this.writableNeedDrain) {
        this.writableNeedDrain = false;
        process.nextTick(() => this.emit("drain"));
      }
    }
    #finish() {
      this.writableFinished = true;
      this.emit("finish");
      if (Reflect.get(this, "readableEnded") !== false) this.destroy();
    }
  };

module.exports = { Writable: writing(Stream), writing };
