// What is known of programs that run other programs, or run code. Each pattern matches a whole argv item.

/** Runs the program that follows its own options and operands. */
export interface Wrapper {
  /** Options whose value is the next item. */
  readonly valued?: RegExp;
  /** How many operands come before the program. */
  readonly operands?: number;
  /** Options that hand the rest to a shell. */
  readonly shell?: RegExp;
}

/** Runs its first operand, unless an option gives the code. */
export interface Interpreter {
  readonly valued?: RegExp;
  /** Options whose value, joined on or in the next item, is code or names code. */
  readonly code?: RegExp;
  /** Options whose value is only data. */
  readonly data?: RegExp;
  /** Words that come before the script without being it. */
  readonly verbs?: RegExp;
  /** Options still count after an operand. */
  readonly permutes?: true;
}

const WRAPPERS: [RegExp, Wrapper][] = [
  [/^env$/, { valued: /^(-\w*[uCa]|--(unset|chdir|argv0))$/, shell: /^(-\w*S|--split-string)/ }],
  [
    /^(sudo|doas|pkexec|run0)$/,
    {
      valued: /^(-\w*[ugCDhpRrtTU]|--(user|group|chdir|host|prompt|role|type))$/,
      shell: /^(-[A-Za-z]*[si]|--shell|--login)$/,
    },
  ],
  [/^g?timeout$/, { valued: /^(-[sk]|--signal|--kill-after)$/, operands: 1 }],
  [/^(nice|ionice|stdbuf|time)$/, { valued: /^(-[ncioef]|--(adjustment|class|classdata|input|output|error|format))$/ }],
  [/^(nohup|setsid|busybox|command|exec|unbuffer|caffeinate|unshare|setpriv|tini|dumb-init)$/, {}],
  [/^(chroot|taskset|chrt|gosu|su-exec)$/, { operands: 1 }],
  [/^flock$/, { valued: /^(-[wE]|--(timeout|wait|conflict-exit-code))$/, operands: 1, shell: /^(-c|--command)/ }],
  [/^xargs$/, { valued: /^(-\w*[aEIdLnPs]|--(arg-file|delimiter|max-\w+))$/ }],
  [/^(npx|pnpx|bunx|uvx)$/, { valued: /^(-p|--(package|from|with|python))$/, shell: /^(-c|--call)/ }],
];

const INTERPRETERS: [RegExp, Interpreter][] = [
  // A shell's -c takes no value: it makes the first operand the script's text.
  [/^(r?ba|da|a|z|m?k|t?c|ya)?sh$/, { valued: /^([-+]\w*[oO]|--rcfile|--init-file)$/ }],
  [/^(fish|nu)$/, { code: /^(-[a-z]*[cC]|--(init-)?commands?)/ }],
  [/^(python|pypy|py)w?$/, { valued: /^-[WX]$/, code: /^-[A-Za-z]*?[cm]/ }],
  [
    /^(node|nodejs|tsx|ts-node|bun|deno)$/,
    {
      valued: /^(-[rC]|--(require|import|(experimental-)?loader|env-file|conditions|input-type|config))$/,
      code: /^(-pe|-[ep]|--eval|--print)(?![\w-])/,
      verbs: /^(run|eval|exec|x)$/,
    },
  ],
  [
    /^(perl|ruby|lua|luajit|rscript|julia|osascript|groovy|tclsh|expect)$/,
    { valued: /^-[Ir]$/, code: /^(-(?![IMmr])\w*?[eE]|--eval)/ },
  ],
  [/^php$/, { valued: /^-[dc]$/, code: /^(-[rRBEfF]|--run)/ }],
  [
    /^[gmn]?awk$/,
    { valued: /^-[ilvF]$/, data: /^(-[vF]|--assign|--field-separator)/, code: /^(-[efE]|--source|--file|--exec)/ },
  ],
  [/^g?sed$/, { valued: /^-l$/, code: /^(-[nErsuz]*[ef]|--expression|--file)/, permutes: true }],
];

/** These read all of their arguments as code, or hand them to something that does. */
const ALL_CODE =
  /^(cmd|powershell|pwsh|su|runuser|watch|eval|script|parallel|sqlite|psql|mysql|mariadb|.*\.(bat|cmd))$/;

export const SSH: Wrapper = { valued: /^-\w*[BbcDEeFIiJLlmOoPpQRSWw]$/ };

/** `/usr/bin/python3.12` is `python`. */
export function programName(path: string): string {
  return path
    .toLowerCase()
    .replace(/^.*[/\\]/, "")
    .replace(/\.exe$/, "")
    .replace(/(?<=[a-z]{2})(?<!^run)[\d.]+$/, "");
}

export const wrapperNamed = (name: string): Wrapper | undefined => WRAPPERS.find(([names]) => names.test(name))?.[1];
export const interpreterNamed = (name: string): Interpreter | undefined =>
  INTERPRETERS.find(([names]) => names.test(name))?.[1];
export const takesOnlyCode = (name: string): boolean => ALL_CODE.test(name);
