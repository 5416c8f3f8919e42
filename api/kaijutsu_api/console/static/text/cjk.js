// Chinese, Japanese and Korean put no space beside emphasis or an address, where CommonMark counts on one.

const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Bopomofo}\u3000-\u30ff\uff00-\uffef]/u;
const PUNCTUATION = /[\u3000-\u3003\u3008-\u301f\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65]/u;

/** @param {string} character */
export const isCjk = (character) => CJK.test(character);

/**
 * A bare address, without the sentence that runs on from it. Such letters are its own only where they begin a part
 * of its path or query, with no particle, and no sentence is punctuated after them.
 * @param {string} address
 */
export function withoutSentence(address) {
  const start = address.search(CJK);
  if (start < 0) return address;
  const [before, rest] = [address.slice(0, start), address.slice(start)];
  const isItsOwn = /[/=#]$/.test(before) && !/^\p{sc=Hiragana}/u.test(rest) && !PUNCTUATION.test(rest);
  return isItsOwn ? address : before.replace(/[.,;:!?'"*_~]{1,20}$/, "");
}
