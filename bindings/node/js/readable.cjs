const native = require("./native.cjs");
const { Channel, Queue } = require("./channel.cjs");
const { Stream } = require("./stream_base.cjs");

const prematureClose = () => native.error("Error", "ERR_STREAM_PREMATURE_CLOSE", "Premature close");

class Readable extends Stream {
  /** @type {InstanceType<typeof Queue<any>>} */
  #chunks = new Queue();
  /** @type {{ write(chunk: Buffer): string, end(): string } | undefined} */
  #decoder;
  /** @type {Map<object, () => void>} */
  #pipes = new Map();
  #reading = false;
  #exhausted = false;
  #scheduled = false;
  #announced = false;
  readableLength = 0;
  readableEnded = false;
  /** @type {boolean | null} */
  readableFlowing = null;

  /** @param {any} [options] */
  constructor(options) {
    super(options);
    this.readableObjectMode = Boolean(options?.objectMode || options?.readableObjectMode);
    this.readableHighWaterMark = options?.highWaterMark ?? (this.readableObjectMode ? 16 : 65536);
    if (options?.encoding) this.setEncoding(options.encoding);
  }
  get readable() {
    return !this.destroyed && !this.readableEnded;
  }
  /** @param {number} _size */
  _read(_size) {
    throw native.error("Error", "ERR_METHOD_NOT_IMPLEMENTED", "The _read() method is not implemented");
  }

  /** @param {any} chunk null ends the stream. @param {BufferEncoding} [encoding] */
  push(chunk, encoding) {
    this.#reading = false;
    if (chunk === null) {
      this.#exhausted = true;
      this.#store(this.#decoder?.end() ?? "");
    } else if (this.readableObjectMode) {
      this.#chunks.push(chunk);
      this.readableLength++;
    } else {
      const bytes = Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk, encoding);
      this.#store(this.#decoder ? this.#decoder.write(bytes) : bytes);
    }
    this.#announced = false;
    this.#schedule();
    return !this.#exhausted && this.readableLength < this.readableHighWaterMark;
  }
  /** @param {string | Buffer} chunk */
  #store(chunk) {
    if (chunk.length) this.#chunks.push(chunk);
    this.readableLength += chunk.length;
  }
  #take() {
    const chunk = this.#chunks.shift();
    this.readableLength -= this.readableObjectMode ? 1 : chunk.length;
    return chunk;
  }
  /** @param {any} chunk */
  unshift(chunk) {
    this.#chunks.unshift(chunk);
    this.readableLength += this.readableObjectMode ? 1 : chunk.length;
    this.#schedule();
  }
  /** @param {string} encoding */
  setEncoding(encoding) {
    const decoder = new (require("./string_decoder.cjs").StringDecoder)(encoding);
    this.#decoder = decoder;
    for (let left = this.readableObjectMode ? 0 : this.#chunks.length; left > 0; left--)
      this.#store(decoder.write(this.#take()));
    return this;
  }

  /** @param {number} [size] */
  read(size) {
    this.#schedule();
    if (!this.#chunks.length || size === 0) return null;
    if (size && size > this.readableLength && !this.#exhausted) {
      this.readableHighWaterMark = Math.max(this.readableHighWaterMark, size);
      return null;
    }
    let chunk = this.#take();
    if (!this.readableObjectMode) {
      const parts = [chunk];
      for (let length = chunk.length; this.#chunks.length && !(size && length >= size); length += parts.at(-1).length)
        parts.push(this.#take());
      if (parts.length > 1) chunk = this.#decoder ? parts.join("") : Buffer.concat(parts);
      if (size && size < chunk.length) this.unshift(chunk.slice(size));
      chunk = chunk.slice(0, size);
    }
    this.emit("data", chunk);
    return chunk;
  }

  #schedule() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    process.nextTick(() => this.#advance());
  }
  #advance() {
    this.#scheduled = false;
    while (this.readableFlowing && this.#chunks.length && !this.destroyed) this.emit("data", this.#take());
    const pulled = this.listenerCount("readable") > 0;
    if (pulled && !this.#announced && (this.#chunks.length || this.#exhausted) && this.readable) {
      this.#announced = true;
      this.emit("readable");
    }
    if (!this.readable || !(this.readableFlowing || pulled)) return;
    if (this.#exhausted && !this.#chunks.length) this.#finish();
    else if (!this.#exhausted && !this.#reading && this.readableLength <= this.readableHighWaterMark) {
      this.#reading = true;
      try {
        this._read(this.readableHighWaterMark);
      } catch (error) {
        this.destroy(/** @type {Error} */ (error));
      }
    }
  }
  #finish() {
    this.readableEnded = true;
    this.emit("end");
    if (Reflect.get(this, "writableFinished") !== false) this.destroy();
  }

  /** @param {string | symbol} name @param {(...args: any[]) => unknown} listener */
  on(name, listener) {
    super.on(name, listener);
    if (name === "data" && this.readableFlowing === null) this.resume();
    if (name === "readable") {
      this.readableFlowing = this.#announced = false;
      this.#schedule();
    }
    return this;
  }
  /** @param {string | symbol} name @param {(...args: any[]) => unknown} listener */
  once(name, listener) {
    super.once(name, listener);
    const wake = () => {};
    return this.on(name, wake).off(name, wake);
  }
  resume() {
    this.readableFlowing = true;
    this.#schedule();
    return this;
  }
  pause() {
    this.readableFlowing = false;
    return this;
  }
  isPaused() {
    return this.readableFlowing === false;
  }

  /** @param {any} target @param {{ end?: boolean }} [options] */
  pipe(target, { end = target.fd !== 1 && target.fd !== 2 } = {}) {
    const onData = (/** @type {unknown} */ chunk) => target.write(chunk) === false && this.pause();
    const onDrain = () => this.resume();
    const onEnd = () => end && target.end();
    this.#pipes.set(target, () => {
      this.off("data", onData).off("end", onEnd);
      target.off("drain", onDrain);
    });
    target.on("drain", onDrain).emit("pipe", this);
    this.on("data", onData).on("end", onEnd).resume();
    if (this.readableEnded) process.nextTick(onEnd);
    return target;
  }
  /** @param {object} [target] */
  unpipe(target) {
    for (const piped of target ? [target] : this.#pipes.keys()) {
      this.#pipes.get(piped)?.();
      this.#pipes.delete(piped);
    }
    return this.#pipes.size ? this : this.pause();
  }

  [Symbol.asyncIterator]() {
    const channel = new Channel({ onEmpty: () => this.resume(), onClose: () => this.destroy() });
    const onClose = () => (this.readableEnded ? channel.end() : channel.fail(this.errored ?? prematureClose()));
    this.on("data", (chunk) => channel.push(chunk) || this.pause());
    this.on("end", () => channel.end())
      .on("error", onClose)
      .on("close", onClose);
    if (this.readableEnded || this.closed) onClose();
    return channel;
  }
  toArray() {
    return Array.fromAsync(this);
  }

  /** @param {any} items @param {object} [options] */
  static from(items, options) {
    const source = typeof items === "string" || Buffer.isBuffer(items) ? [items] : items;
    const iterator = (source[Symbol.asyncIterator] ?? source[Symbol.iterator]).call(source);
    const stream = new Readable({ objectMode: true, ...options });
    stream._read = async () => {
      try {
        const { done, value } = await iterator.next();
        stream.push(done ? null : await value);
      } catch (error) {
        stream.destroy(/** @type {Error} */ (error));
      }
    };
    stream._destroy = (error, done) => Promise.resolve(iterator.return?.()).then(() => done(error), done);
    return stream;
  }
}

/** A stream of what Go reads from a pipe. */
class PipeReader extends Readable {
  #source;
  #unreferenced = false;

  /** @param {import("./native.cjs").Source} source */
  constructor(source) {
    super();
    this.#source = source;
  }
  _read() {
    this.#source.read((error, chunk) => (error ? this.destroy(error) : this.push(chunk ?? null)));
  }
  /** @param {Error | null} error @param {(error: Error | null) => void} done */
  _destroy(error, done) {
    this.#source.close();
    done(error);
  }
  // A read cannot be called off, so a paused stream must at least not keep the script alive.
  pause() {
    this.#source.setRef(false);
    return super.pause();
  }
  resume() {
    if (!this.destroyed) this.#source.setRef(!this.#unreferenced);
    return super.resume();
  }
  ref() {
    this.#unreferenced = false;
    this.#source.setRef(!this.destroyed);
    return this;
  }
  unref() {
    this.#unreferenced = true;
    this.#source.setRef(false);
    return this;
  }
}

module.exports = { Readable, PipeReader, prematureClose };
