const { finished } = require("./finished.cjs");
const { Readable } = require("./readable.cjs");
const { Stream } = require("./stream_base.cjs");
const { Writable, writing } = require("./writable.cjs");

/** @typedef {(error?: Error | null, result?: unknown) => void} Done */
/** @typedef {InstanceType<typeof Readable> & InstanceType<typeof Writable>} Both */

class Duplex extends /** @type {new (options?: object) => Both} */ (/** @type {unknown} */ (writing(Readable))) {}

class Transform extends Duplex {
  /** The write that waits for the reader to catch up. @type {Done | undefined} */
  #held;

  /** @param {any} chunk @param {string} _encoding @param {Done} done */
  _transform(chunk, _encoding, done) {
    done(null, chunk);
  }
  /** @param {Done} done */
  _flush(done) {
    done();
  }
  /** @param {any} chunk @param {string} encoding @param {Done} done */
  _write(chunk, encoding, done) {
    this._transform(chunk, encoding, (error, result) => {
      if (result !== undefined && result !== null) this.push(result);
      if (error || this.readableLength < this.readableHighWaterMark) done(error);
      else this.#held = done;
    });
  }
  _read() {
    const held = this.#held;
    this.#held = undefined;
    held?.();
  }
  /** @param {Done} done */
  _final(done) {
    this._flush((error, result) => {
      if (result !== undefined && result !== null) this.push(result);
      if (!error) this.push(null);
      done(error);
    });
  }
}

class PassThrough extends Transform {}

/** @param {any[]} stages streams, iterables and functions of the stage before, then options if any @param {Done} done */
function connect(stages, done) {
  const signal = Object.getPrototypeOf(stages.at(-1)) === Object.prototype ? stages.pop().signal : undefined;
  /** @type {any[]} */
  const streams = [];
  let settled = false;
  /** @type {Done} */
  const settle = (error, result) => {
    if (settled) return;
    settled = true;
    if (error) for (const stream of streams) stream.destroy?.();
    done(error, result);
  };
  for (const [index, stage] of stages.entries()) {
    const [previous, last] = [streams.at(-1), index === stages.length - 1];
    const made = typeof stage === "function" ? stage(previous) : stage;
    if (typeof made?.then === "function") {
      made.then((/** @type {unknown} */ result) => settle(undefined, result), settle);
      break;
    }
    const stream = typeof made.on === "function" ? made : Readable.from(made);
    if (previous && made === stage) previous.pipe(stream);
    streams.push(stream);
    // Standard output never finishes, so the stage before it decides.
    if (stream.fd === 1 || stream.fd === 2) finished(previous, { writable: false }, settle);
    else if (last && made === stage) finished(stream, { readable: false }, settle);
    else if (last) finished(stream.resume(), settle);
    else finished(stream, { writable: false }, (/** @type {Error | undefined} */ error) => error && settle(error));
  }
  if (signal) require("./abort.cjs").onAbort(signal, settle);
  return streams.at(-1);
}

/** @param {any[]} stages */
function pipeline(...stages) {
  const done = stages.pop();
  return connect(Array.isArray(stages[0]) && stages.length === 1 ? stages[0] : stages, done);
}

const { promisify } = require("./util.cjs");

/** @param {AsyncIterable<any>} stream */
async function buffer(stream) {
  return Buffer.concat(
    await Array.fromAsync(stream, (chunk) => (typeof chunk === "string" ? Buffer.from(chunk) : chunk)),
  );
}
const text = async (/** @type {AsyncIterable<any>} */ stream) => new TextDecoder().decode(await buffer(stream));

module.exports = Object.assign(Stream, {
  Stream,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  finished,
  pipeline,
  promises: { finished: promisify(finished), pipeline: promisify(pipeline) },
  consumers: { buffer, text, json: async (/** @type {AsyncIterable<any>} */ stream) => JSON.parse(await text(stream)) },
});
