import { homedir } from "node:os";
import { dirname } from "node:path";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

function command(): string {
  return vscode.workspace.getConfiguration("dice").get<string>("path") || "dice";
}

/** A task keeps its terminal open for `input` and the results, and no shell reads the file's name. */
async function run(uri: vscode.Uri | undefined = vscode.window.activeTextEditor?.document.uri): Promise<void> {
  const saved = uri?.scheme === "untitled" ? await vscode.workspace.save(uri) : uri;
  if (!saved) return;
  // The files that it uses must be saved too.
  const scripts = vscode.workspace.textDocuments.filter(
    (it) => it.languageId === "dice" && it.isDirty && !it.isUntitled,
  );
  await Promise.all(scripts.map((script) => script.save()));
  // A window without a folder may start a terminal only in the user's home.
  const cwd = vscode.workspace.workspaceFolders?.length ? dirname(saved.fsPath) : homedir();
  const process = new vscode.ProcessExecution(command(), ["run", saved.fsPath], { cwd });
  const task = new vscode.Task({ type: "process" }, vscode.TaskScope.Workspace, "Run", "dice", process);
  task.presentationOptions = { clear: true, echo: false, focus: true, showReuseMessage: false };
  await vscode.tasks.executeTask(task);
}

async function connect(fileEvents: vscode.FileSystemWatcher): Promise<void> {
  await deactivate();
  const options = { documentSelector: [{ language: "dice" }], synchronize: { fileEvents } };
  // Windows looks for a command in the current folder first, and the workspace may not be trusted.
  client = new LanguageClient("dice", { command: command(), args: ["lsp"], options: { cwd: homedir() } }, options);
  try {
    await client.start();
  } catch {
    const advice = `Cannot start "${command()}". Install dice, or give its whole path in the setting dice.path.`;
    void vscode.window.showErrorMessage(advice, "Open Settings").then((choice) => {
      if (choice) void vscode.commands.executeCommand("workbench.action.openSettings", "dice.path");
    });
  }
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.dice");
  context.subscriptions.push(
    watcher,
    vscode.commands.registerCommand("dice.run", run),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("dice") && connect(watcher)),
  );
  await connect(watcher);
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.stop();
}
