// Passes the guard's questions about effects to a person, and the answers back.
import type { Block, Right } from '../core/safety/policy';
import type { Amendment, EffectQuestion } from './protocol';

export interface QuestionListener {
  ask(block: Block, signal: AbortSignal): Promise<readonly Right[]>;
  tell(amend: Amendment): void;
  onOpen(): void;
  onAnswered(): void;
}

/** The kernel repeats a question until it has the answer, and gives up if nobody responds at all. */
export class Questions {
  private readonly abort = new AbortController();
  private current: { id: number; rights?: readonly Right[] } | undefined;

  constructor(private readonly listener: QuestionListener) {}

  onQuestion({ id, block }: EffectQuestion): void {
    if (id <= (this.current?.id ?? -1)) {
      this.respond();
      return;
    }
    const question: NonNullable<Questions['current']> = (this.current = { id });
    this.listener.onOpen();
    void this.listener
      .ask(block, this.abort.signal)
      .catch(() => [])
      .then(rights => {
        question.rights = rights;
        if (question === this.current && !this.abort.signal.aborted) {
          this.respond();
          this.listener.onAnswered();
        }
      });
  }

  /** Takes an open question off the screen, and denies it. */
  close(): void {
    if (this.current && !this.current.rights) {
      this.current.rights = [];
      this.respond();
    }
    this.abort.abort();
  }

  private respond(): void {
    const { id, rights } = this.current!;
    this.listener.tell(rights ? { answer: { id, rights } } : {});
  }
}
