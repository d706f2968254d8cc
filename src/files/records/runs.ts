// Whether an amount is the sum of some rows next to it, in time that does not grow with their number.

/** The running sums of a column, in cents. */
export class Runs {
  private readonly sums = [0];
  /** Where each running sum is first and last reached. */
  private readonly first = new Map([[0, 0]]);
  private readonly last = new Map([[0, 0]]);

  constructor(amounts: number[]) {
    let sum = 0;
    for (const amount of amounts) {
      sum += amount;
      const cents = Math.round(sum * 100);
      if (!this.first.has(cents)) this.first.set(cents, this.sums.length);
      this.last.set(cents, this.sums.length);
      this.sums.push(cents);
    }
  }

  /** Whether a run that ends or begins at the place `at` has this sum. A whole amount may also be a rounded total. */
  hasSum(amount: number, at: number): boolean {
    if (amount === 0) return false;
    const [cents, above = 0, all = 0] = [Math.round(amount * 100), this.sums[at], this.sums.at(-1)];
    const isTotal = (sum: number) => Math.abs(sum - cents) < (Number.isInteger(amount) ? 100 : 2);
    const [start = at, end = at] = [this.first.get(above - cents), this.last.get(above + cents)];
    return start < at || end > at || isTotal(above) || isTotal(all);
  }
}
