// Written by `wsctl install`, which leaves this file alone once you edit it.
// An opencode plugin that runs `wsctl hook watch` for the session in use, and submits its text.
import { spawn } from "node:child_process"

const WAKE_EXIT_CODE = 2

export const WsctlWake = async ({ client, directory }) => {
  if (process.argv.includes("run")) return {} // A headless run ends with its turn.
  let current

  const watch = (session, fields) => {
    const watcher = spawn("wsctl", ["hook", "watch", "--host", "opencode"], {
      cwd: directory,
      stdio: ["pipe", "ignore", "pipe"],
      windowsHide: true,
    })
    let text = ""
    watcher.stderr.setEncoding("utf8").on("data", (chunk) => (text += chunk))
    // A missing wsctl must not crash opencode. `wsctl install opencode --check` reports it.
    watcher.on("error", () => {})
    watcher.stdin.on("error", () => {})
    watcher.on("close", (code) => {
      if (code !== WAKE_EXIT_CODE) return
      // Without `agent`, a wake would take a session out of plan mode.
      const body = { agent: session.agent, model: session.model, parts: [{ type: "text", text }] }
      client.session.promptAsync({ path: { id: session.id }, body })
    })
    watcher.stdin.end(JSON.stringify({ session_id: session.id, cwd: directory, ...fields }))
  }

  return {
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      const { data } = await client.session.get({ path: { id } })
      if (data?.parentID) return // A subagent.
      const source = !current ? "startup" : current.id === id ? "" : "resume"
      const prompt = parts.map((part) => part.text ?? "").join("\n")
      current = { id, agent: message.agent, model: message.model }
      watch(current, { hook_event_name: "UserPromptSubmit", prompt, source })
    },
    event: async ({ event: { type, properties } }) => {
      const isIdle = type === "session.status" && properties.status.type === "idle"
      if (isIdle && properties.sessionID === current?.id) watch(current, { hook_event_name: "Stop" })
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool === "wsctl_agents_join") args.host_session = sessionID
    },
  }
}
