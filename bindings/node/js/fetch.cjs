const native = require("./native.cjs");

/** @typedef {Pick<import("./native.cjs").Source, "read" | "readAll" | "close">} Source */

class Headers {
  /** @type {Map<string, string[]>} */
  #values = new Map();

  /** @param {any} [init] */
  constructor(init = []) {
    for (const [name, value] of init[Symbol.iterator] ? init : Object.entries(init)) this.append(name, value);
  }
  /** @param {string} name @param {unknown} value */
  append(name, value) {
    const text = `${value}`.trim();
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new TypeError(`Headers: "${name}" is an invalid header name.`);
    if (/[\0\r\n]/.test(text)) throw new TypeError(`Headers: the value of "${name}" has a line break or a null byte.`);
    this.#values.set(name.toLowerCase(), [...(this.#values.get(name.toLowerCase()) ?? []), text]);
  }
  /** @param {string} name @param {unknown} value */
  set(name, value) {
    this.delete(name);
    this.append(name, value);
  }
  /** @param {string} name */
  delete(name) {
    this.#values.delete(name.toLowerCase());
  }
  /** @param {string} name */
  get(name) {
    return this.#values.get(name.toLowerCase())?.join(", ") ?? null;
  }
  /** @param {string} name */
  has(name) {
    return this.#values.has(name.toLowerCase());
  }
  getSetCookie() {
    return [...(this.#values.get("set-cookie") ?? [])];
  }
  keys() {
    return [...this.#values.keys()].sort().values();
  }
  values() {
    return this.keys().map((name) => `${this.get(name)}`);
  }
  entries() {
    return this.keys().map((name) => [name, `${this.get(name)}`]);
  }
  [Symbol.iterator]() {
    return this.entries();
  }
  /** @param {(value: string, name: string, headers: this) => void} visit @param {unknown} [self] */
  forEach(visit, self) {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }
  [native.inspect.custom]() {
    return `Headers ${native.inspect(Object.fromEntries(this))}`;
  }
}

/** @param {Promise<Buffer>} whole @returns {Source} */
function sourceOf(whole) {
  let sent = false;
  return {
    readAll: () => whole,
    close() {},
    read(callback) {
      whole.then((bytes) => {
        callback(undefined, sent || !bytes.length ? undefined : bytes);
        sent = true;
      }, callback);
    },
  };
}

/** Encodes a body that a script gave, and names its type in headers. @param {unknown} body @param {Headers} headers */
function given(body, headers) {
  if (body === undefined || body === null) return undefined;
  if (ArrayBuffer.isView(body))
    return sourceOf(Promise.resolve(Buffer.from(new Uint8Array(body.buffer, body.byteOffset, body.byteLength))));
  if (body instanceof ArrayBuffer) return given(new Uint8Array(body), headers);
  if (Object(body)[Symbol.asyncIterator])
    return sourceOf(require("./stream.cjs").consumers.buffer(/** @type {any} */ (body)));
  const type = body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain";
  if (!headers.has("content-type")) headers.set("content-type", `${type};charset=UTF-8`);
  return sourceOf(Promise.resolve(Buffer.from(`${body}`)));
}

/** The source of each request and response that has a body. @type {WeakMap<Body, Source | undefined>} */
const sources = new WeakMap();

class Body {
  bodyUsed = false;

  #claim() {
    if (this.bodyUsed) throw new TypeError("Body is unusable: Body has already been read");
    this.bodyUsed = sources.get(this) !== undefined;
    return sources.get(this) ?? sourceOf(Promise.resolve(Buffer.alloc(0)));
  }
  /** As much of a web stream as reading takes: getReader, for await and cancel. */
  get body() {
    if (!sources.get(this)) return null;
    const getReader = () => {
      const source = this.#claim();
      const read = () =>
        new Promise((resolve, reject) =>
          source.read((error, chunk) =>
            error ? reject(error) : resolve({ value: chunk && new Uint8Array(chunk), done: !chunk }),
          ),
        );
      const cancel = async () => {
        source.close();
        return { value: undefined, done: true };
      };
      return { read, cancel, releaseLock() {}, next: read, return: cancel };
    };
    return { getReader, [Symbol.asyncIterator]: getReader, cancel: async () => void (await getReader().cancel()) };
  }
  async bytes() {
    return new Uint8Array(await this.#claim().readAll());
  }
  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }
  async text() {
    return new TextDecoder().decode(await this.#claim().readAll());
  }
  async json() {
    return JSON.parse(await this.text());
  }
}

class Request extends Body {
  /** @param {unknown} input @param {any} [init] */
  constructor(input, init) {
    super();
    /** @type {any} */
    const base = input instanceof Request ? input : undefined;
    const url = URL.parse(base?.url ?? `${input}`);
    if (!url) throw new TypeError(`Failed to parse URL from ${input}`);
    this.url = url.href;
    this.method = `${init?.method ?? base?.method ?? "GET"}`.toUpperCase();
    this.headers = new Headers(init?.headers ?? base?.headers);
    this.redirect = `${init?.redirect ?? base?.redirect ?? "follow"}`;
    /** @type {AbortSignal} */
    this.signal = init?.signal ?? base?.signal ?? new AbortController().signal;
    sources.set(this, given(init?.body, this.headers) ?? sources.get(base));
    if (sources.get(this) && ["GET", "HEAD"].includes(this.method))
      throw new TypeError("Request with GET/HEAD method cannot have body.");
  }
}

class Response extends Body {
  url = "";
  redirected = false;

  /** @param {unknown} [body] @param {{ status?: number, statusText?: string, headers?: unknown }} [init] */
  constructor(body, { status = 200, statusText = "", headers } = {}) {
    super();
    this.status = status;
    this.statusText = statusText;
    this.headers = new Headers(headers);
    sources.set(this, given(body, this.headers));
  }
  get ok() {
    return this.status >= 200 && this.status < 300;
  }
  clone() {
    if (this.bodyUsed) throw new TypeError("Response.clone: Body has already been consumed.");
    const copy = Object.assign(new Response(null, this), { url: this.url, redirected: this.redirected });
    const whole = sources.get(this)?.readAll();
    whole?.catch(() => {}); // whoever reads either body gets the error
    for (const response of [this, copy]) sources.set(response, whole && sourceOf(whole));
    return copy;
  }
  /** @param {unknown} value @param {{ headers?: unknown }} [init] */
  static json(value, init) {
    const headers = new Headers(init?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(value), { ...init, headers });
  }
}

/** @param {unknown} input @param {object} [init] */
async function fetch(input, init) {
  const request = new Request(input, init);
  const { url, method, headers, redirect, signal } = request;
  const body = await sources.get(request)?.readAll();
  signal.throwIfAborted();
  const { response: arriving, cancel } = native.fetch({ url, method, headers, redirect, body });
  signal.addEventListener("abort", cancel);
  const settle = () => signal.removeEventListener("abort", cancel);
  /** @param {unknown} cause @param {string} message */
  const explain = (cause, message = "terminated") => {
    settle();
    return signal.aborted ? signal.reason : new TypeError(message, { cause });
  };
  const incoming = await arriving.catch((cause) => Promise.reject(explain(cause, "fetch failed")));
  const response = Object.assign(new Response(null, incoming), { url: incoming.url, redirected: incoming.redirected });
  sources.set(response, {
    read: (callback) => incoming.body.read((error, chunk) => callback(error && explain(error), chunk)),
    readAll: () =>
      incoming.body
        .readAll()
        .catch((error) => Promise.reject(explain(error)))
        .finally(settle),
    close: incoming.body.close,
  });
  return response;
}

module.exports = { fetch, Headers, Request, Response };
