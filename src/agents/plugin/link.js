// The link between an agent's plugin and taskpost's hook, which makes every decision.
// Nothing here throws: a plugin that throws before a tool call denies it.

import { execFile } from "node:child_process";
import { existsSync, readdirSync, watch } from "node:fs";
import { basename, dirname } from "node:path";

export const PROGRAMS = { taskpost: "taskpost", hook: "taskpost-hook" };

/** Only a paused call may take longer. */
const HOOK_LIMIT_MS = 30_000;

/** Both agents have a `/resume` of their own. */
const COMMANDS = [
  { name: "note", event: "note", description: "Replace the agent's next tool call with a note" },
  { name: "guide", event: "guide", description: "Queue guidance for when the turn ends" },
  { name: "pause", event: "pause", description: "Hold the agent's tool calls until /unpause" },
  { name: "unpause", event: "resume", description: "Let paused tool calls go on" },
];

/**
 * What the link needs of an agent.
 * @typedef {object} Host
 * @property {string} agent Its name in `taskpost hook`.
 * @property {string} folder
 * @property {NodeJS.ProcessEnv} [env] For the hook, if not the agent's own.
 * @property {() => string | undefined} conversation
 * @property {() => boolean} canWake
 * @property {() => boolean} isIdle
 * @property {(text: string) => unknown} toast Tells the person.
 * @property {(text: string) => unknown} tell Adds to the conversation, and starts no turn.
 * @property {(text: string) => unknown} startTurn
 */

/**
 * Empty when the hook failed.
 * @typedef {object} Answer
 * @property {string | null} [refusal] The result of a tool call that must not run.
 * @property {string} [context] Text for the model.
 * @property {string | null} [toast]
 * @property {string} [mailbox] While this folder is empty, nothing is pending.
 * @property {string} [bell] Written to when there may be a reason for a turn.
 */

/** @param {Host} host */
export function connect(host) {
  /** @type {Promise<unknown>} */
  let line = Promise.resolve();
  /** @type {string | undefined} */
  let mailbox;
  /** @type {import("node:fs").FSWatcher | undefined} */
  let watcher;
  let closed = false;
  let rung = false;
  let batch = 0;
  // The hook may have taken a note from the mailbox for one call, and hold its siblings.
  let askedInBatch = false;

  /**
   * @param {string} event
   * @param {object} [details]
   * @param {{ timeout?: number, signal?: AbortSignal }} [limit]
   * @returns {Promise<Answer>}
   */
  async function ask(event, details = {}, limit = { timeout: HOOK_LIMIT_MS }) {
    const answer = await quietly(() => {
      const about = { conversation: host.conversation(), folder: host.folder };
      return runHook(host, { event, ...about, wakes: host.canWake(), ...details }, limit);
    });
    const { toast, bell } = answer ?? {};
    if (toast) void quietly(() => host.toast(toast));
    if (bell && !mailbox && !closed) void quietly(() => listen(bell));
    mailbox = answer?.mailbox ?? mailbox;
    return answer ?? {};
  }

  /**
   * Keeps events in the order in which they happened.
   * @template T
   * @param {() => Promise<T>} job
   */
  function inLine(job) {
    const done = line.then(() => quietly(job));
    line = done;
    return done;
  }

  /** @param {string} bell */
  function listen(bell) {
    const hear = () => {
      rung = true;
      void answerBell();
    };
    watcher?.close();
    watcher = watch(dirname(bell), { persistent: false }, (_, name) => {
      if (name === basename(bell)) hear();
    });
    watcher.on("error", () => (mailbox = undefined));
    if (existsSync(bell)) hear();
  }

  /** A bell that rings during a turn is answered once the agent rests. */
  function answerBell() {
    return inLine(async () => {
      if (!rung || closed || !host.canWake() || !host.isIdle()) return;
      rung = false;
      const { context } = await ask("wake");
      if (context) await host.startTurn(context);
    });
  }

  function mayBePending() {
    try {
      return !mailbox || readdirSync(mailbox).length > 0;
    } catch {
      // The session's folder is gone, and the watch with it. The hook makes a new one.
      mailbox = undefined;
      return true;
    }
  }

  /**
   * The hook sees all that the bell has rung for so far, and rings again if it must.
   * @param {"turn-end" | "interrupt"} event
   */
  function askAtRest(event) {
    rung = false;
    return ask(event);
  }

  return {
    commands: COMMANDS,
    answerBell,

    /** @param {"start" | "greeting" | "permission-asked" | "permission-answered"} event */
    report: (event) => inLine(() => ask(event)),

    compacted: () =>
      inLine(async () => {
        const { context } = await ask("compacted");
        if (context) await host.tell(context);
      }),

    /**
     * Gives the text that goes in front of a prompt.
     * @param {"prompt" | "agent-prompt"} event
     */
    prompt: (event) => inLine(async () => (await ask(event)).context),

    /** The calls from here on were chosen after all that the model has been given. */
    nextBatch() {
      batch += 1;
      askedInBatch = false;
    },

    /**
     * Waits out a pause, and gives the call's result if it must not run.
     * @param {string} tool
     * @param {boolean} subagent
     * @param {AbortSignal} [signal] Tells that the call was cancelled.
     */
    async beforeTool(tool, subagent, signal) {
      if (!askedInBatch && !mayBePending()) return undefined;
      askedInBatch = true;
      const details = { tool, subagent, batch };
      // It waits for the line but stays out of it, or a pause would hold up its own end.
      await line;
      const { refusal, toast } = await ask("before-tool", details, { signal });
      if (!signal?.aborted) return refusal;
      // The agent drops the result of a cancelled call, and this one has used up a note.
      if (refusal && toast) await quietly(() => host.tell(refusal));
      return "The call was cancelled.";
    },

    /** Gives the text that goes with tool results. */
    afterTool: async () =>
      mayBePending() ? inLine(async () => (await ask("after-tool")).context) : undefined,

    /** @param {(text: string) => unknown} goOn Takes another turn. */
    turnEnd: (goOn) =>
      inLine(async () => {
        const { context } = await askAtRest("turn-end");
        if (context) await goOn(context);
      }),

    interrupt: () => inLine(() => askAtRest("interrupt")),

    /**
     * @param {string} event One of `commands`.
     * @param {string} text
     */
    async command(event, text) {
      if ((await ask(event, { text })).toast) return;
      await quietly(() => host.toast("taskpost: failed: no answer; run taskpost doctor"));
    },

    /**
     * Says whether text typed during a turn became guidance.
     * @param {string} text
     */
    takesTyped: async (text) => Boolean((await ask("typed", { text })).toast),

    /** @param {boolean} quits Whether the process ends too. */
    async close(quits) {
      closed = true;
      watcher?.close();
      if (quits) await ask("end");
    },
  };
}

/**
 * @param {Host} host
 * @param {object} question
 * @param {{ timeout?: number, signal?: AbortSignal }} limit
 * @returns {Promise<Answer>}
 */
async function runHook({ agent, env }, question, { timeout, signal }) {
  if (signal?.aborted) return {};
  const output = await new Promise((resolve) => {
    // A hook that is ended may have answered already, so its output counts whatever its status.
    const hook = execFile(PROGRAMS.hook, [agent], { env, timeout }, (_, stdout) => {
      signal?.removeEventListener("abort", end);
      resolve(stdout);
    });
    const end = () => hook.kill();
    signal?.addEventListener("abort", end);
    hook.stdin?.on("error", () => {}).end(JSON.stringify(question));
  });
  return JSON.parse(output);
}

/**
 * @template T
 * @param {() => T} job
 * @returns {Promise<Awaited<T> | undefined>}
 */
async function quietly(job) {
  try {
    return await job();
  } catch {
    return undefined;
  }
}
