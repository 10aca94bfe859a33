// OpenCode's hooks and events, put into taskpost's terms.

import { statSync } from "node:fs";
import { join } from "node:path";
import { connect, PROGRAMS } from "../plugin/link.js";

/**
 * The parts of OpenCode's plugin API that are used here.
 *
 * @typedef {object} Client
 * @property {{ showToast(request: object): Promise<unknown> }} tui
 * @property {object} session
 * @property {(request: object) => Promise<unknown>} session.promptAsync
 * @property {(request: object) => Promise<{ data?: { parentID?: string } }>} session.get
 *
 * @typedef {object} Message
 * @property {string} id
 * @property {string} role
 * @property {string} agent The mode, such as `plan` or `build`.
 * @property {{ providerID: string, modelID: string, variant?: string }} model
 * @property {string} [finish]
 * @property {object} [error]
 *
 * @typedef {{ type: string, text?: string, metadata?: { taskpost?: true } }} Part
 * @typedef {{ sessionID: string, status?: { type: string }, info?: Message }} Properties
 *
 * @typedef {object} Config
 * @property {Record<string, object>} [command]
 * @property {Record<string, object>} [mcp]
 * @property {Record<string, unknown>} [permission]
 * @property {{ paths?: string[] }} [skills]
 */

/**
 * One that the person has written to.
 * @typedef {object} Conversation
 * @property {string} id
 * @property {Client} client
 * @property {Message} [prompt] Its latest, whose mode and model a wake keeps.
 * @property {Message} [reply] The model's latest.
 * @property {boolean} inTurn
 */

/**
 * OpenCode runs any !`command` in a template after it has put the arguments in, and appends them
 * to a template with no placeholder. This one names a word past the end of any text.
 */
const EMPTY_TEMPLATE = "$999999999999";

/** `taskpost install` puts the real path here. */
const OWN_FOLDER = "taskpost-folder";

/** Parts are sorted by id, and real ids start with a time. */
const FIRST_PART = "prt_000000000000";

/** `opencode run` exits when its turn ends, and would drop the text of another. */
const IS_ONE_SHOT = process.argv.slice(2).includes("run");

// OpenCode starts a plugin once for each folder, and a process is one session whatever its folders.
/** @type {Map<string, Conversation>} */
const conversations = new Map();
/**
 * The one last written to. The calls of any other count as a subagent's.
 * @type {Conversation | undefined}
 */
let current;
/** @type {Client | undefined} */
let firstClient;
let firstFolder = "";
/**
 * The turns that are running, by conversation. OpenCode does not tell a hook that its call was
 * cancelled, and would run the call once a pause let it go.
 * @type {Map<string, AbortController>}
 */
const busy = new Map();

const link = connect({
  agent: "opencode",
  get folder() {
    return firstFolder;
  },
  // The variable marks OpenCode's tool calls, which may not steer.
  env: { ...process.env, OPENCODE: "" },
  conversation: () => current?.id,
  // Before the first prompt there is no conversation to wake, and no telling which mode is chosen.
  canWake: () => current?.prompt !== undefined && !IS_ONE_SHOT,
  isIdle: () => current !== undefined && !current.inTurn && !busy.has(current.id),
  toast: (message) =>
    (current?.client ?? firstClient)?.tui.showToast({ body: { message, variant: "info" } }),
  tell: (text) => send(text, false),
  startTurn,
});

/** @param {string} text */
function startTurn(text) {
  if (current) current.inTurn = true;
  return send(text, true);
}

/**
 * @param {string} text
 * @param {boolean} wantsReply
 */
async function send(text, wantsReply) {
  if (!current?.prompt) return;
  // Without `agent`, OpenCode leaves plan mode.
  const { agent, model } = current.prompt;
  const parts = [{ type: "text", text, synthetic: !wantsReply, metadata: { taskpost: true } }];
  const body = { agent, model, variant: model.variant, noReply: !wantsReply, parts };
  await current.client.session.promptAsync({ path: { id: current.id }, body });
}

/**
 * Makes a conversation the current one, unless it is a subagent's.
 * @param {Client} client
 * @param {string} id
 */
async function turnTo(client, id) {
  if (!conversations.has(id)) {
    const found = await client.session.get({ path: { id } }).catch(() => undefined);
    if (!found?.data || found.data.parentID) return undefined;
  }
  current = Object.assign(conversations.get(id) ?? { id, inTurn: false }, { client });
  conversations.set(id, current);
  return current;
}

/** @param {Conversation} conversation */
function rest(conversation) {
  const { inTurn, reply } = conversation;
  conversation.inTurn = false;
  conversation.reply = undefined;
  if (conversation !== current) return;
  if (inTurn) {
    // Esc, an error and a rejected permission all end a turn before the model's last word.
    const isComplete = reply?.finish && reply.finish !== "tool-calls" && !reply.error;
    void (isComplete && !IS_ONE_SHOT ? link.turnEnd(startTurn) : link.interrupt());
  }
  void link.answerBell();
}

/** @param {{ event: { type: string, properties: Properties } }} input */
async function onEvent({ event: { type, properties } }) {
  const { sessionID, status, info } = properties;
  const turn = busy.get(sessionID);
  const conversation = conversations.get(sessionID);

  if (status?.type === "idle") {
    // After Esc this comes twice.
    busy.delete(sessionID);
    turn?.abort();
    if (turn && conversation) rest(conversation);
  } else if (status && !turn) {
    busy.set(sessionID, new AbortController());
  } else if (conversation && turn && info?.role === "assistant") {
    conversation.reply = info;
  }
  if (!current || current !== conversation) return;

  switch (type) {
    case "session.error":
      // A prompt can fail before its turn has begun.
      if (!turn && current.inTurn) rest(current);
      break;
    case "session.compacted":
      void link.compacted();
      break;
    case "session.deleted":
      conversations.delete(sessionID);
      current = undefined;
      void link.report("greeting");
      break;
    case "permission.asked":
      void link.report("permission-asked");
      break;
    case "permission.replied":
      if (current.inTurn) void link.report("permission-answered");
      break;
  }
}

/** @param {string} folder */
function hasSkill(folder) {
  try {
    return statSync(join(folder, "skills/aitask-note/SKILL.md")).isFile();
  } catch {
    return false;
  }
}

/** @param {{ client: Client, directory: string, worktree: string }} input */
export async function TaskpostPlugin({ client, directory, worktree }) {
  /** @type {Map<string, string>} */
  const commandEvents = new Map();
  if (!firstClient) {
    [firstClient, firstFolder] = [client, directory];
    await link.report("start");
  }

  return {
    event: onEvent,

    /** @param {Config} config */
    async config(config) {
      const commands = (config.command ??= {});
      for (const { name, event, description } of link.commands) {
        const free = name in commands ? `taskpost-${name}` : name;
        commands[free] = { template: EMPTY_TEMPLATE, description };
        commandEvents.set(free, event);
      }
      (config.mcp ??= {}).taskpost ??= { type: "local", command: [PROGRAMS.taskpost, "mcp"] };
      if (config.permission?.["*"] === "ask") config.permission["taskpost_*"] ??= "allow";
      // In OpenCode's own folder of skills, ours would win over a project's of the same name.
      const projects = [".opencode", ".agents", ".claude"].map((name) => join(worktree, name));
      if (hasSkill(OWN_FOLDER) && !projects.some(hasSkill)) {
        ((config.skills ??= {}).paths ??= []).push(join(OWN_FOLDER, "skills"));
      }
    },

    /** @param {{ command: string, sessionID: string, arguments: string }} input */
    async "command.execute.before"({ command, sessionID, arguments: text }) {
      const event = commandEvents.get(command);
      if (!event) return;
      await turnTo(client, sessionID);
      await link.command(event, text);
      // Nothing else keeps a command from starting a turn.
      throw new Error("taskpost took the command");
    },

    /**
     * @param {{ sessionID: string }} input
     * @param {{ message: Message, parts: Part[] }} output
     */
    async "chat.message"({ sessionID }, { message, parts }) {
      if (parts.some((part) => part.metadata?.taskpost)) return;
      const conversation = await turnTo(client, sessionID);
      if (!conversation) return;
      if (conversation.inTurn && busy.has(sessionID)) {
        const typed = parts.length === 1 && parts[0].text;
        // Returning would send the text as well, and throwing shows "Failed to send prompt".
        if (typed && (await link.takesTyped(typed))) await new Promise(() => {});
        return;
      }
      conversation.prompt = message;
      conversation.inTurn = true;
      const text = await link.prompt("prompt");
      if (!text) return;
      const ids = { id: FIRST_PART + message.id.slice(-14), messageID: message.id, sessionID };
      const part = { ...ids, type: "text", text, synthetic: true };
      parts.unshift(part);
    },

    /** @param {{ sessionID: string, agent: string, message: Message }} input */
    async "chat.params"({ sessionID, agent, message }) {
      const conversation = conversations.get(sessionID);
      // Chores, such as finding a title, run under an agent of their own.
      if (!conversation || agent !== message.agent) return;
      conversation.prompt = message;
      if (conversation === current) link.nextBatch();
    },

    /** @param {{ tool: string, sessionID: string }} input */
    async "tool.execute.before"({ tool, sessionID }) {
      const signal = busy.get(sessionID)?.signal;
      const refusal = await link.beforeTool(tool, current?.id !== sessionID, signal);
      if (refusal) throw new Error(refusal);
    },

    /**
     * @param {{ sessionID: string }} input
     * @param {{ output?: string, content?: object[] } | undefined} result
     */
    async "tool.execute.after"({ sessionID }, result) {
      // It also fires for a call that was cancelled, whose result goes nowhere.
      if (!result || current?.id !== sessionID || !current.inTurn) return;
      const text = await link.afterTool();
      if (!text) return;
      // An MCP tool's result is a list.
      if (result.content) result.content.push({ type: "text", text });
      else result.output = `${result.output ?? ""}\n\n${text}`;
    },
  };
}
