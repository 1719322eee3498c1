/** The modules that start processes. */
import type { Library } from './library';

export const processes: Library = {
  synonyms: { multiprocessing: 'torch.multiprocessing' },
  effects: [
    [
      `subprocess.{run,call,check_call,check_output,Popen,getoutput,getstatusoutput}
      pty.spawn pexpect.{spawn,run} asyncio.create_subprocess_{exec,shell}`,
      { effect: 'process', command: [0, 'args', 'cmd', 'command'] }
    ],
    [
      `multiprocessing{,.get_context()}.{Pool,Process,Manager} multiprocessing.pool.Pool
      concurrent.futures.ProcessPoolExecutor`,
      { effect: 'process', workers: true }
    ],
    ['webbrowser.{open,open_new,open_new_tab}', { effect: 'process' }]
  ],
  dataflow: {
    families: {
      object: 'subprocess queue threading asyncio concurrent multiprocessing'
    },
    standard: 'subprocess queue threading asyncio concurrent multiprocessing',
    feelEnvironment: 'subprocess multiprocessing',
    startWork: `start submit apply_async map_async create_task ensure_future call_later`
  }
};
