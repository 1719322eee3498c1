// Undoes what python/nbwarden/runtime.py did to the environment for the runtime's start.

const HIDDEN = 'NBWARDEN_HIDDEN_';

const atStart = { ...process.env };

/** From here on, kernels, secrets and the cache see the variables that the user set. */
export function restoreEnvironment(): void {
  const { env } = process;
  for (const name of atStart.NBWARDEN_RUNTIME_VARIABLES?.split(' ') ?? []) {
    delete env[name];
  }
  delete env.NBWARDEN_RUNTIME_VARIABLES;
  for (const [name, value] of Object.entries(atStart)) {
    if (name.startsWith(HIDDEN)) {
      delete env[name];
      env[name.slice(HIDDEN.length)] = value;
    }
  }
}

/** How to run another script of the bundle as this one was. */
export function runtimeFor(script: string): {
  args: string[];
  env: NodeJS.ProcessEnv;
} {
  const flags = atStart.NBWARDEN_RUNTIME_FLAGS?.split('\n') ?? [];
  return { args: [...flags.filter(Boolean), script], env: atStart };
}
