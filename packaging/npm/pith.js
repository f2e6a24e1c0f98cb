#!/usr/bin/env node
// Starts the binary that npm installed for this system, and stays out of its way.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");

const windows = process.platform === "win32";

function fail(cause, hint) {
  fs.writeSync(2, `error: ${cause}\nhint: ${hint}\n`);
  process.exit(1);
}

function findBinary() {
  const { name, optionalDependencies } = require("./package.json");
  const wanted = `${name}-${process.platform}-${process.arch}`;
  if (!(wanted in optionalDependencies)) {
    fail(`there is no pith binary for ${process.platform} on ${process.arch}`, "build it in a clone with: go install ./cmd/pith");
  }
  try {
    const binary = require.resolve(`${wanted}/${windows ? "pith.exe" : "pith"}`);
    fs.accessSync(binary, fs.constants.X_OK);
    return binary;
  } catch (error) {
    fail(`the binary in ${wanted} is missing or cannot be run (${error.code})`, `install ${name} again, without --omit=optional`);
  }
}

// For Windows and for Node before 22.15, where this process cannot become the binary.
function runAsChild(binary, argv0, args) {
  // pith ends at once on a second signal, so each must reach it by one way only. A
  // terminal signals the child itself; otherwise the child leaves this process group.
  const terminal = windows || [0, 1, 2].some(require("node:tty").isatty);
  const fromTerminal = windows ? ["SIGINT", "SIGBREAK", "SIGHUP"] : terminal ? ["SIGINT", "SIGQUIT"] : [];
  const signals = new Set(["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", ...fromTerminal]);
  for (const signal of signals) {
    process.on(signal, () => fromTerminal.includes(signal) || child.kill(signal));
  }
  const child = spawn(binary, args, { argv0, stdio: "inherit", detached: !terminal });
  child.on("error", (error) => fail(`${binary} did not start (${error.code})`, "install the package again"));

  // If this process is killed outright, its end of the pipe closes and the shell
  // stops the child. On Windows, Node's job object does that.
  const watcher = windows ? null : spawn("/bin/sh", ["-c", `read _; kill ${child.pid}`], { stdio: ["pipe", "ignore", "ignore"], detached: true });
  watcher?.on("error", () => {}); // without a shell, pith still ends with its input

  child.on("exit", (code, signal) => {
    watcher?.kill("SIGKILL");
    process.exitCode = code ?? 128 + require("node:os").constants.signals[signal];
    if (signal) {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
  });
}

// The first argument keeps the name of a link, such as mcptoon.
const [, argv0, ...args] = process.argv;
if (process.execve && !windows) {
  process.execve(findBinary(), [argv0, ...args], process.env);
} else {
  runAsChild(findBinary(), argv0, args);
}
