// Adds a command with a schema for its arguments.
import type { CommandRegistry } from '@lumino/commands';
import type { Environment } from '../run/environment';
import { showRefusal } from '../common/refusal';
import { checkArguments, type Arguments, type Properties } from './arguments';

export interface Declaration {
  readonly label: string | ((args: Arguments) => string);
  readonly caption: string;
  readonly icon?: CommandRegistry.ICommandOptions['icon'];
  readonly takes: Properties;
  readonly required?: (keyof Arguments)[];
  /** No menu leads to it, so a refusal is only thrown. */
  readonly forPrograms?: boolean;
  isEnabled?(args: Arguments): boolean;
  isVisible?(args: Arguments): boolean;
  isToggled?(args: Arguments): boolean;
  execute(args: Arguments): unknown;
}

/** Adds a command whose arguments are checked against the schema that it shows. */
export function declare(
  { app }: Environment,
  id: string,
  { takes, required = [], forPrograms, execute, ...rest }: Declaration
): void {
  app.commands.addCommand(id, {
    ...rest,
    describedBy: { args: { type: 'object', properties: takes, required } },
    async execute(args) {
      try {
        return await execute(checkArguments(args, takes, required));
      } catch (error) {
        if (!forPrograms && args.interactive !== false) {
          showRefusal(error);
        }
        throw error;
      }
    }
  });
}
