/** The same object, but for these members. */
export function overlay<T extends object>(target: T, members: Partial<T>): T {
  return new Proxy(target, {
    get: (_, name) =>
      Reflect.get(Object.hasOwn(members, name) ? members : target, name)
  });
}
