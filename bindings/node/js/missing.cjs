const { error } = require("./native.cjs");

/** What loaders, promises and class definitions read from an object that they merely handle. */
const probes = new Set(["__esModule", "then", "default", "constructor", "toJSON", "prototype", "name", "length"]);

/**
 * Stands in for a module that agoja lacks. It can be imported and taken apart; using a member throws.
 * @param {string} id
 */
function missingModule(id) {
  /** @param {string} member */
  function missingMember(member) {
    const fail = () => {
      const message = `agoja has no module "node:${id}", so ${member} cannot be used; docs/runtime.md lists the modules that it has`;
      throw error("Error", "ERR_MODULE_NOT_SUPPORTED", message);
    };
    return new Proxy(class {}, {
      apply: fail,
      construct: fail,
      get: (target, key) => (typeof key === "symbol" || probes.has(key) ? Reflect.get(target, key) : fail()),
    });
  }
  // The proxy is the prototype because an import copies own properties and keeps the prototype.
  return Object.create(
    new Proxy({}, { get: (_, key) => (typeof key === "symbol" || probes.has(key) ? undefined : missingMember(key)) }),
  );
}

module.exports = { missingModule };
