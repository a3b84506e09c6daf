/**
 * Calls back once, when a stream has ended or finished, has failed, or has closed before that.
 * @param {any} stream @param {any[]} rest options, which are optional, and the callback
 */
function finished(stream, ...rest) {
  const callback = rest.pop();
  const { readable = "readableEnded" in stream, writable = "writableFinished" in stream } = rest[0] ?? {};
  let called = false;
  const check = (/** @type {unknown} */ failure) => {
    const complete = (!readable || stream.readableEnded) && (!writable || stream.writableFinished);
    const error = failure ?? stream.errored ?? undefined;
    if (called || !(error || complete || stream.closed)) return;
    called = true;
    callback(error ?? (complete ? undefined : require("./readable.cjs").prematureClose()));
  };
  const events = ["end", "finish", "error", "close"];
  for (const name of events) stream.on(name, check);
  process.nextTick(check);
  return () => {
    called = true;
    for (const name of events) stream.off(name, check);
  };
}

module.exports = { finished };
