// taskpost's plugin for OpenCode. It passes OpenCode's events to the hook, and carries out the
// answers. What OpenCode calls a session is a conversation to taskpost.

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
 * A conversation that the person has written to.
 * @typedef {object} Conversation
 * @property {string} id
 * @property {Client} client
 * @property {Message} [prompt] The latest prompt. A wake reuses its mode and model.
 * @property {Message} [reply] The model's latest reply.
 * @property {boolean} inTurn
 */

/**
 * A command template that expands to nothing, because it names a word past the end of any text. The
 * person's text must stay out of the template: OpenCode 1.19.5 would run any !`command` in that
 * text. An empty template does not work, since the arguments are appended to a template that has no
 * placeholder.
 */
const EMPTY_TEMPLATE = "$999999999999";

/** `taskpost install` puts the real path here. */
const OWN_FOLDER = "taskpost-folder";

/**
 * An id prefix that puts a part first in its message. OpenCode 1.19.5 sorts parts by id, and its
 * own ids start with a time.
 */
const FIRST_PART = "prt_000000000000";

/**
 * In OpenCode 1.19.5, `opencode run` exits when its turn ends, so text for a further turn would be
 * lost.
 */
const IS_ONE_SHOT = process.argv.slice(2).includes("run");

// OpenCode 1.19.5 starts a plugin once for each folder, but the whole process is one taskpost
// session. So this state is shared by all instances of the plugin.
/** @type {Map<string, Conversation>} */
const conversations = new Map();
/**
 * The conversation that the person last wrote to. Tool calls in any other count as a subagent's.
 * @type {Conversation | undefined}
 */
let current;
/** @type {Client | undefined} */
let firstClient;
let firstFolder = "";
/**
 * The running turns, by conversation. Each is aborted when its turn ends. OpenCode 1.19.5 does not
 * tell a plugin that a tool call was cancelled, and would run the call when a pause ended.
 * @type {Map<string, AbortController>}
 */
const busy = new Map();

const link = connect({
  agent: "opencode",
  get folder() {
    return firstFolder;
  },
  // `OPENCODE` identifies OpenCode's tool calls, which may not steer. It is cleared for the hook,
  // or a person's `/note` would be refused.
  env: { ...process.env, OPENCODE: "" },
  conversation: () => current?.id,
  // Before the first prompt, OpenCode 1.19.5 has no conversation to wake, and the plugin cannot
  // know which mode the person has chosen.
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
  // Without `agent`, OpenCode 1.19.5 leaves plan mode, and the model could then edit files.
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
async function switchTo(client, id) {
  if (!conversations.has(id)) {
    const found = await client.session.get({ path: { id } }).catch(() => undefined);
    if (!found?.data || found.data.parentID) return undefined;
  }
  current = Object.assign(conversations.get(id) ?? { id, inTurn: false }, { client });
  conversations.set(id, current);
  return current;
}

/** @param {Conversation} conversation */
function becomeIdle(conversation) {
  const { inTurn, reply } = conversation;
  conversation.inTurn = false;
  conversation.reply = undefined;
  if (conversation !== current) return;
  if (inTurn) {
    // Esc, an error and a rejected permission all end a turn before the model's final reply.
    // OpenCode 1.19.5 goes idle in the same way for each, so the last reply is what tells an
    // interrupt from a complete turn.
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
    // After Esc, OpenCode 1.19.5 reports idle twice. Only the first report finds a turn.
    busy.delete(sessionID);
    turn?.abort();
    if (turn && conversation) becomeIdle(conversation);
  } else if (status && !turn) {
    busy.set(sessionID, new AbortController());
  } else if (conversation && turn && info?.role === "assistant") {
    conversation.reply = info;
  }
  if (!current || current !== conversation) return;

  switch (type) {
    case "session.error":
      // In OpenCode 1.19.5 a prompt can fail before its turn has begun, so that there is no running
      // turn whose end would be reported.
      if (!turn && current.inTurn) becomeIdle(current);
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
      // The skill is registered here instead of being installed in OpenCode's own skills folder,
      // where OpenCode 1.19.5 would prefer it to a project's skill of the same name.
      const projects = [".opencode", ".agents", ".claude"].map((name) => join(worktree, name));
      if (hasSkill(OWN_FOLDER) && !projects.some(hasSkill)) {
        ((config.skills ??= {}).paths ??= []).push(join(OWN_FOLDER, "skills"));
      }
    },

    /** @param {{ command: string, sessionID: string, arguments: string }} input */
    async "command.execute.before"({ command, sessionID, arguments: text }) {
      const event = commandEvents.get(command);
      if (!event) return;
      await switchTo(client, sessionID);
      await link.command(event, text);
      // In OpenCode 1.19.5, throwing is the only way to keep a command from starting a turn.
      throw new Error("taskpost took the command");
    },

    /**
     * @param {{ sessionID: string }} input
     * @param {{ message: Message, parts: Part[] }} output
     */
    async "chat.message"({ sessionID }, { message, parts }) {
      if (parts.some((part) => part.metadata?.taskpost)) return;
      const conversation = await switchTo(client, sessionID);
      if (!conversation) return;
      if (conversation.inTurn && busy.has(sessionID)) {
        const typed = parts.length === 1 && parts[0].text;
        // The text has become guidance, so this handler never returns. In OpenCode 1.19.5,
        // returning would send the text as well, and throwing shows "Failed to send prompt".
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
      // OpenCode 1.19.5 also calls this for side requests, such as choosing a title. They run under
      // a different `agent`, and start no batch.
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
      // OpenCode 1.19.5 also calls this for a cancelled call, whose result the model never gets.
      if (!result || current?.id !== sessionID || !current.inTurn) return;
      const text = await link.afterTool();
      if (!text) return;
      // An MCP tool's result is a list of parts, and any other tool's is a string.
      if (result.content) result.content.push({ type: "text", text });
      else result.output = `${result.output ?? ""}\n\n${text}`;
    },
  };
}
