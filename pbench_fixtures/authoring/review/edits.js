// An edit is {base, mine}: the entry as it was when the person typed, and the fields they changed.
// The other fields follow the file, so only a field that both sides changed is a conflict.
export const FIELDS = ["caption", "rubrics", "category"];

const text = (value) => JSON.stringify(value, ["must_right", "easy_wrong", "kind", "values"]);
export const same = (one, other) => text(one) === text(other);
export const differing = (one, other) => FIELDS.filter((name) => !same(one[name], other[name]));

// The unsaved edits by id, which the browser keeps. `onchange` is called when another tab changes them.
export class Edits extends Map {
  constructor(prefix, onchange) {
    super();
    this.prefix = prefix;
    const load = () => {
      super.clear();
      for (const [key, value] of Object.entries(localStorage)) {
        if (key.startsWith(prefix)) super.set(key.slice(prefix.length), JSON.parse(value));
      }
    };
    load();
    addEventListener("storage", ({ key }) => {
      if (!key?.startsWith(prefix)) return;
      load();
      onchange();
    });
  }

  set(id, value) {
    super.set(id, value);
    try {
      localStorage.setItem(this.prefix + id, JSON.stringify(value));
    } catch {
      this.full = true;
    }
    return this;
  }

  delete(id) {
    localStorage.removeItem(this.prefix + id);
    return super.delete(id);
  }

  // The entry with the person's edits on top.
  applied(entry) {
    return { ...entry, ...this.get(entry.id)?.mine };
  }

  conflicts(entry) {
    const { base, mine } = this.get(entry.id) ?? { mine: {} };
    return Object.keys(mine).filter((name) => !same(entry[name], base[name]) && !same(entry[name], mine[name]));
  }

  // Notes how `typed` differs from `entry`. A conflict stays one until it is settled.
  note(entry, typed) {
    const base = { ...entry };
    for (const name of this.conflicts(entry)) base[name] = this.get(entry.id).base[name];
    const changed = differing(entry, typed);
    if (changed.length) this.set(entry.id, { base, mine: Object.fromEntries(changed.map((name) => [name, typed[name]])) });
    else this.delete(entry.id);
  }

  settle(entry, keepMine) {
    const typed = this.applied(entry);
    if (!keepMine) for (const name of this.conflicts(entry)) typed[name] = entry[name];
    this.delete(entry.id);
    this.note(entry, typed);
  }

  // The edits that were saved with a decision are unsaved again once it is undone.
  takeBack(before, after) {
    const typed = this.applied(after);
    this.delete(after.id);
    this.note(before, typed);
  }
}
