const fs = require("node:fs");
const { Readable } = require("./readable.cjs");
const { Writable } = require("./writable.cjs");

/** @param {any} options An encoding's name, or an object. */
const optionsOf = (options) => (typeof options === "string" ? { encoding: options } : (options ?? {}));

/**
 * Opens the stream's file now, so that it has its place in the script's order, and closes it with the stream.
 * @param {any} stream @param {import("node:fs").PathLike} path @param {any} options @param {string} flags
 */
function attach(stream, path, options, flags) {
  stream.path = path;
  stream.close = (/** @type {(() => void) | undefined} */ callback) => {
    if (callback) stream.once("close", callback);
    return stream.end ? stream.end() : stream.destroy();
  };
  stream._destroy = (/** @type {Error | null} */ error, /** @type {(error: Error | null) => void} */ done) => {
    if (stream.fd === undefined || options.autoClose === false) done(error);
    else fs.close(stream.fd, (failure) => done(error ?? failure));
  };
  try {
    stream.fd = options.fd?.fd ?? options.fd ?? fs.openSync(path, options.flags ?? flags, options.mode);
    process.nextTick(() => {
      stream.emit("open", stream.fd);
      stream.emit("ready");
    });
  } catch (error) {
    if (error instanceof TypeError) throw error;
    stream.destroy(error);
  }
}

class ReadStream extends Readable {
  bytesRead = 0;
  /** @type {any} */
  fd;
  #start;
  #wanted;

  /** @param {import("node:fs").PathLike} path @param {any} options */
  constructor(path, options) {
    super(options);
    this.#start = options.start;
    this.#wanted = (options.end ?? Infinity) + 1 - (options.start ?? 0);
    attach(this, path, options, "r");
  }
  /** @param {number} size */
  _read(size) {
    const buffer = Buffer.alloc(Math.min(size, this.#wanted - this.bytesRead));
    const position = this.#start === undefined ? null : this.#start + this.bytesRead;
    fs.read(this.fd, buffer, 0, buffer.length, position, (error, count) => {
      if (error) return this.destroy(error);
      this.bytesRead += count;
      this.push(count ? buffer.subarray(0, count) : null);
    });
  }
}

/** It writes synchronously, so each write is recorded in the script's order and process.exit loses none. */
class WriteStream extends Writable {
  bytesWritten = 0;
  /** @type {any} */
  fd;
  #options;

  /** @param {import("node:fs").PathLike} path @param {any} options */
  constructor(path, options) {
    super({ ...options, decodeStrings: false });
    this.#options = options;
    attach(this, path, options, "w");
  }
  /** @param {any} chunk @param {any} encoding @param {(error?: Error) => void} done */
  _write(chunk, encoding, done) {
    const { start, encoding: usual = encoding } = this.#options;
    const position = start === undefined ? null : start + this.bytesWritten;
    try {
      this.bytesWritten +=
        typeof chunk === "string"
          ? fs.writeSync(this.fd, chunk, position, encoding === "utf8" ? usual : encoding)
          : fs.writeSync(this.fd, chunk, 0, chunk.byteLength, position);
    } catch (error) {
      return done(/** @type {Error} */ (error));
    }
    done();
  }
}

module.exports = {
  /** @param {import("node:fs").PathLike} path @param {unknown} [options] */
  createReadStream: (path, options) => new ReadStream(path, optionsOf(options)),
  /** @param {import("node:fs").PathLike} path @param {unknown} [options] */
  createWriteStream: (path, options) => new WriteStream(path, optionsOf(options)),
};
