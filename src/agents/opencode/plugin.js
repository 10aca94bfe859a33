// taskpost's plugin for OpenCode. It finds the session to which each of OpenCode's events belongs,
// passes the event on, and carries out the answer.

import { statSync } from "node:fs";
import { join } from "node:path";
import { COMMANDS, PROGRAMS } from "../plugin/link.js";
import { busy, Session } from "./session.js";

/**
 * The parts of OpenCode's plugin API that are used here.
 *
 * @typedef {{ type: string, text?: string, metadata?: { taskpost?: true } }} Part
 * @typedef {import("./session.js").Client} Client
 * @typedef {import("./session.js").Conversation} Conversation
 * @typedef {import("./session.js").Message} Message
 *
 * @typedef {object} Place One of the folders in which OpenCode works.
 * @property {Client} client
 * @property {string} directory
 * @property {string} worktree
 * @property {{ id: string }} project
 *
 * @typedef {object} Properties
 * @property {string} sessionID
 * @property {string} id
 * @property {string} requestID
 * @property {{ type: string }} [status]
 * @property {Message & { title?: string }} [info]
 *
 * @typedef {object} Config
 * @property {Record<string, object>} [command]
 * @property {Record<string, object>} [mcp]
 * @property {Record<string, unknown>} [permission]
 * @property {{ paths?: string[] }} [skills]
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

/** How a conversation is named to taskpost's commands, and to its MCP tools. */
const CONVERSATION_VARIABLE = "TASKPOST_CONVERSATION";
const CONVERSATION_ARGUMENT = "_conversation";

/** The title is all that marks a fork in OpenCode 1.19.5. */
const FORK_TITLE = /\(fork #\d+\)$/;

/** Whether this process has no interface of its own, and runs the conversations of any client. */
const IS_SERVER = ["serve", "web", "acp"].some((word) => process.argv.slice(2).includes(word));

// OpenCode 1.19.5 starts a plugin once for each folder, and all those instances share this state.
/** @type {Map<string, Conversation>} */
const conversations = new Map();
/**
 * The conversation that started each subagent's.
 * @type {Map<string, string>}
 */
const parents = new Map();
/**
 * The forks that have no session yet.
 * @type {Set<string>}
 */
const forks = new Set();
/**
 * The one session of an OpenCode that is no server. It has the conversations of the project in
 * which OpenCode started. Any other conversation is a session by itself.
 * @type {{ session: Session, project: string } | undefined}
 */
let own;

/**
 * The conversation with this id or, for a subagent's, the one that it works for.
 * @param {string} id
 * @returns {Conversation | undefined}
 */
function topConversation(id) {
  const parent = parents.get(id);
  return parent ? topConversation(parent) : conversations.get(id);
}

/** @param {string} id */
const sessionOf = (id) => topConversation(id)?.session ?? own?.session;

/**
 * The conversation with this id, if it is its session's current one.
 * @param {string} id
 */
function ifCurrent(id) {
  const conversation = conversations.get(id);
  return conversation?.session.current === conversation ? conversation : undefined;
}

/**
 * Returns a conversation that has been written to, unless it is a subagent's.
 * @param {Place} place
 * @param {string} id
 */
async function meet({ client, directory, project }, id) {
  if (!conversations.has(id)) {
    const found = await client.session.get({ path: { id } }).catch(() => undefined);
    if (found?.data?.parentID) parents.set(id, found.data.parentID);
    if (!found?.data || found.data.parentID) return undefined;
  }
  const known = conversations.get(id);
  if (known) return Object.assign(known, { client });

  const session = own?.project === project.id ? own.session : new Session(client, directory, true);
  /** @type {Conversation} */
  const conversation = { id, client, session, inTurn: false, asks: new Set() };
  conversations.set(id, conversation);
  const forked = forks.delete(id);
  if (session.isShared) {
    session.current = conversation;
    await session.link.report("start", { forked });
  }
  return conversation;
}

/** @param {Conversation} conversation */
async function forget(conversation) {
  const { id, session } = conversation;
  conversations.delete(id);
  if (session.isShared) return session.link.close(true);
  if (session.current !== conversation) return;
  await session.show(undefined);
  await session.link.report("greeting");
}

/**
 * Follows the start and the end of a conversation's turn.
 * @param {Properties} properties
 */
function followTurn({ sessionID, status, info }) {
  const turn = busy.get(sessionID);
  const conversation = conversations.get(sessionID);
  if (status?.type === "idle") {
    // After Esc, OpenCode 1.19.5 reports idle twice. Only the first report finds a turn.
    busy.delete(sessionID);
    turn?.abort();
    if (turn) conversation?.session.becomeIdle(conversation);
  } else if (status && !turn) {
    busy.set(sessionID, new AbortController());
  } else if (conversation && turn && info?.role === "assistant") {
    conversation.reply = info;
  }
}

/**
 * Follows a permission prompt or a question. Several can wait at once.
 * @param {Properties} properties
 * @param {boolean} isAsked
 */
function followAsk({ sessionID, id, requestID }, isAsked) {
  const conversation = topConversation(sessionID);
  if (!conversation) return;
  if (isAsked) conversation.asks.add(id);
  else if (!conversation.asks.delete(requestID)) return;
  if (ifCurrent(conversation.id)) void conversation.session.reportActivity();
}

/**
 * The hook takes a tool call as a sign of work, even if another call of the batch is still waiting
 * for the person.
 * @param {string} id
 */
function restoreWaiting(id) {
  const conversation = ifCurrent(id);
  if (conversation?.asks.size) void conversation.session.reportActivity();
}

/** @param {{ event: { type: string, properties: Properties } }} input */
async function onEvent({ event: { type, properties } }) {
  const { sessionID, info } = properties;
  const conversation = conversations.get(sessionID);
  followTurn(properties);

  switch (type) {
    case "session.created":
      if (FORK_TITLE.test(info?.title ?? "")) forks.add(sessionID);
      break;
    case "session.error":
      // In OpenCode 1.19.5 a prompt can fail before its turn has begun, so that there is no running
      // turn whose end would be reported.
      if (conversation?.inTurn && !busy.has(sessionID)) {
        conversation.session.becomeIdle(conversation);
      }
      break;
    case "session.compacted":
      void ifCurrent(sessionID)?.session.link.compacted();
      break;
    case "session.deleted":
      parents.delete(sessionID);
      if (conversation) void forget(conversation);
      break;
    case "permission.asked":
    case "question.asked":
      followAsk(properties, true);
      break;
    case "permission.replied":
    case "question.replied":
    case "question.rejected":
      followAsk(properties, false);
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

/** @param {Place} place */
export async function TaskpostPlugin(place) {
  const { client, directory, worktree, project } = place;
  /** @type {Map<string, string>} */
  const commandEvents = new Map();
  if (!own && !IS_SERVER) {
    own = { session: new Session(client, directory, false), project: project.id };
    await own.session.link.report("start");
  }

  return {
    event: onEvent,

    /** @param {Config} config */
    async config(config) {
      const commands = (config.command ??= {});
      for (const { name, event, description } of COMMANDS) {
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
      const conversation = await meet(place, sessionID);
      await conversation?.session.show(conversation);
      await sessionOf(sessionID)?.link.command(event, text);
      // In OpenCode 1.19.5, throwing is the only way to keep a command from starting a turn.
      throw new Error("taskpost took the command");
    },

    /**
     * @param {{ sessionID: string }} input
     * @param {{ message: Message, parts: Part[] }} output
     */
    async "chat.message"({ sessionID }, { message, parts }) {
      if (parts.some((part) => part.metadata?.taskpost)) return;
      const conversation = await meet(place, sessionID);
      if (!conversation) return;
      const { session } = conversation;
      if (conversation.inTurn && busy.has(sessionID)) {
        await session.show(conversation);
        const typed = parts.length === 1 && parts[0].text;
        // The text has become guidance, so this handler never returns. In OpenCode 1.19.5,
        // returning would send the text as well, and throwing shows "Failed to send prompt".
        if (typed && (await session.link.takesTyped(typed))) await new Promise(() => {});
        return;
      }
      session.current = conversation;
      conversation.prompt = message;
      conversation.inTurn = true;
      const text = await session.link.prompt("prompt");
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
      ifCurrent(sessionID)?.session.link.nextBatch();
    },

    /**
     * @param {{ sessionID?: string }} input
     * @param {{ env: Record<string, string> }} output
     */
    async "shell.env"({ sessionID = "" }, { env }) {
      const conversation = topConversation(sessionID);
      if (!conversation?.session.isShared) return;
      env[CONVERSATION_VARIABLE] = conversation.id;
      // The task in the process's environment is not this conversation's.
      env.TASKPOST_TASK = "";
    },

    /**
     * @param {{ tool: string, sessionID: string }} input
     * @param {{ args?: Record<string, unknown> }} call
     */
    async "tool.execute.before"({ tool, sessionID }, { args }) {
      const session = sessionOf(sessionID);
      const signal = busy.get(sessionID)?.signal;
      const refusal = await session?.link.beforeTool(tool, !ifCurrent(sessionID), signal);
      restoreWaiting(sessionID);
      if (refusal) throw new Error(refusal);
      // OpenCode 1.19.5 has one MCP server for all the conversations of a folder, and does not tell
      // it which one calls. Whatever the model has put in this argument is replaced.
      if (args && typeof args === "object" && tool.startsWith("taskpost_")) {
        delete args[CONVERSATION_ARGUMENT];
        if (session?.isShared) args[CONVERSATION_ARGUMENT] = session.current?.id;
      }
    },

    /**
     * @param {{ sessionID: string }} input
     * @param {{ output?: string, content?: object[] } | undefined} result
     */
    async "tool.execute.after"({ sessionID }, result) {
      // OpenCode 1.19.5 also calls this for a cancelled call, whose result the model never gets.
      const conversation = ifCurrent(sessionID);
      if (!result || !conversation?.inTurn) return;
      const text = await conversation.session.link.afterTool();
      restoreWaiting(sessionID);
      if (!text) return;
      // An MCP tool's result is a list of parts, and any other tool's is a string.
      if (result.content) result.content.push({ type: "text", text });
      else result.output = `${result.output ?? ""}\n\n${text}`;
    },
  };
}
