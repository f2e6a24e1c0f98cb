// What a script can reach. It returns the function that starts a script and settles its calls.
(() => {
  const host = globalThis.__host
  delete globalThis.__host
  const { parse, stringify, rawJSON } = JSON
  const withResolvers = Promise.withResolvers.bind(Promise)
  const AsyncFunction = (async () => {}).constructor
  const define = (object, name, value) => Object.defineProperty(object, name, { value, writable: true, configurable: true })

  // Integers over 2^53 are BigInts, which JSON reads and writes in full.
  const exact = (key, value, { source }) =>
    typeof value == "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value
  JSON.parse = (text, reviver) => parse(text, !/\d{16}/.test(text) ? reviver : typeof reviver != "function" ? exact :
    function (key, value, context) { return reviver.call(this, key, exact(key, value, context), context) })
  define(BigInt.prototype, "toJSON", function () { return rawJSON(this.toString()) })
  // These would otherwise be written as {}.
  define(Map.prototype, "toJSON", function () { return Object.fromEntries(this) })
  define(Set.prototype, "toJSON", function () { return [...this] })
  define(Error.prototype, "toJSON", function () { return String(this) })
  define(Promise.prototype, "toJSON", () => { throw new TypeError("a promise has no JSON; await it, or Promise.all of them") })

  // So is a literal, which would be rounded. Only the parser knows code from text: there, an @ is an error.
  const compile = code => {
    const compiled = new AsyncFunction(code)
    const marked = code.replace(/(?<![\w$.]|\de[+-])(?:[1-9][\d_]{15,}|0[xX][\da-fA-F_]{14,}|0[oObB][0-7_]{18,})(?![\w.])/g, (digits, at) => {
      if (Number.isSafeInteger(+digits.replaceAll("_", ""))) return digits
      try { new AsyncFunction(code.slice(0, at) + "@" + code.slice(at)) } catch { return digits + "n" }
      return digits
    })
    return marked == code ? compiled : new AsyncFunction(marked)
  }

  const show = value => typeof value == "string" ? value : stringify(value) ?? String(value)
  const log = (...values) => { host("log", values.map(show).join(" ")) }
  globalThis.console = { log, info: log, warn: log, error: log, debug: log }

  // An error that is made at the call knows the caller's line. Each frame above it costs time.
  const waiting = []
  const wait = (error, id) => {
    if (id < 0) host("throw", error.stack, "")
    const settlers = waiting[id] = withResolvers()
    settlers.error = error
    return settlers.promise
  }
  const caller = (server, tool) => (args, options) =>
    wait(new Error(), host("call", server, tool, stringify(args ?? {}) ?? "null", options?.raw ? "raw" : ""))
  const named = (target, make, made = Object.create(null)) => new Proxy(target, {
    get: (_, name) => made[name] ??= typeof name == "string" && name != "then" && name != "toJSON" ? make(name) : undefined,
  })
  globalThis.call = (name, args, options) => caller("", String(name))(args, options)
  globalThis.retrieve = handle => wait(new Error(), host("retrieve", String(handle)))
  globalThis.tools = named({}, server => named(caller("", server), tool => caller(server, tool)))

  const fail = error => {
    host("spare")
    let stack = "", cause = "an error that cannot be shown"
    try {
      stack = String(error?.stack ?? "")
      cause = error instanceof Error ? (error.name == "Error" ? error.message : String(error)) : show(error)
    } finally { host("throw", stack, String(cause)) }
  }
  return (kind, id, text) => {
    if (kind == "start") {
      (async () => {
        const value = await compile(text)()
        value === undefined ? host("return") : host("return", show(value))
      })().then(undefined, fail)
      return
    }
    const { resolve, reject, error } = waiting[id]
    waiting[id] = undefined
    try {
      if (kind == "error") throw define(error, "message", text)
      resolve(kind == "text" ? text : parse(text, kind == "big" ? exact : undefined))
    } catch (failure) { reject(failure) }
  }
})()
