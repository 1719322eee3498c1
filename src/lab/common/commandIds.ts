// The ids of nbwarden's commands.
export const Command = {
  runToCell: 'nbwarden:run-to-cell',
  runNeeded: 'nbwarden:run-needed',
  runThroughChapter: 'nbwarden:run-through-chapter',
  runChapter: 'nbwarden:run-chapter',
  pick: 'nbwarden:pick',
  runFirst: 'nbwarden:run-first',
  runAll: 'nbwarden:run-all',
  resume: 'nbwarden:resume',
  stop: 'nbwarden:stop',
  stopAfterCell: 'nbwarden:stop-after-cell',
  toggleSkip: 'nbwarden:toggle-skip',
  retryCell: 'nbwarden:retry-cell',
  setCellTimeout: 'nbwarden:set-cell-timeout',
  setNotebookTimeout: 'nbwarden:set-notebook-timeout',
  copyCellId: 'nbwarden:copy-cell-id',
  toggleKeepGoing: 'nbwarden:toggle-keep-going',
  toggleNotifications: 'nbwarden:toggle-notifications',
  openSettings: 'nbwarden:open-settings',
  getRun: 'nbwarden:get-run',
  listChapters: 'nbwarden:list-chapters',
  executeCode: 'nbwarden:execute-code'
} as const;
