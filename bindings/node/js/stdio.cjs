const native = require("./native.cjs");
const EventEmitter = require("./events.cjs");

/** Standard output or error. Writes are synchronous, so process.exit loses none. */
class WriteStream extends EventEmitter {
  writable = true;

  /** @param {number} fd */
  constructor(fd) {
    super();
    this.fd = fd;
    if (!native.terminalSize(fd)) return;
    const drawing = ["clearLine", "clearScreenDown", "cursorTo", "moveCursor"].map((name) => [
      name,
      (/** @type {unknown[]} */ ...args) => Reflect.get(require("./readline.cjs"), name)(this, ...args),
    ]);
    const hasColors = () => native.hasColors(fd);
    Object.assign(this, Object.fromEntries(drawing), {
      isTTY: true,
      hasColors,
      getColorDepth: () => (hasColors() ? 8 : 1),
    });
  }
  get columns() {
    return native.terminalSize(this.fd)?.columns;
  }
  get rows() {
    return native.terminalSize(this.fd)?.rows;
  }
  /** @param {string | Uint8Array} data @param {unknown} [encoding] @param {unknown} [callback] */
  write(data, encoding, callback = encoding) {
    const error = native.write(this.fd, data, encoding);
    if (typeof callback === "function") process.nextTick(callback, error);
    if (error) process.nextTick(() => this.emit("error", error));
    return !error;
  }
  /** The stream stays open. @param {any[]} rest data, an encoding and a callback, each optional */
  end(...rest) {
    if (typeof rest.at(-1) === "function") this.once("finish", rest.pop());
    if (rest[0]) this.write(rest[0], rest[1]);
    process.nextTick(() => this.emit("finish"));
    return this;
  }
  cork() {}
  uncork() {}
}

module.exports = { stdout: new WriteStream(1), stderr: new WriteStream(2) };
