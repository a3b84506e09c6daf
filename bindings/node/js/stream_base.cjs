const EventEmitter = require("./events.cjs");

/** @typedef {(error?: Error | null) => void} Done */

/** What readable and writable streams share: how they are torn down. */
class Stream extends EventEmitter {
  destroyed = false;
  closed = false;
  /** @type {Error | null} */
  errored = null;

  /** @param {any} [options] Its read, write, final, destroy, transform and flush become the stream's _methods. */
  constructor(options) {
    super();
    for (const name of ["read", "write", "final", "destroy", "transform", "flush"]) {
      if (options?.[name]) Object.assign(this, { [`_${name}`]: options[name] });
    }
    const signal = options?.signal;
    if (signal)
      this.once(
        "close",
        require("./abort.cjs").onAbort(signal, (error) => process.nextTick(() => this.destroy(error))),
      );
  }
  /** @param {Error | null} error @param {Done} done */
  _destroy(error, done) {
    done(error);
  }
  /** @param {Error | null} [error] */
  destroy(error = null) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.errored = error;
    this._destroy(error, (failure) =>
      process.nextTick(() => {
        this.closed = true;
        if (failure) this.emit("error", failure);
        this.emit("close");
      }),
    );
    return this;
  }
}

module.exports = { Stream };
