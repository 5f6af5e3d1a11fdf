import { BADGE, STATUS } from "$lib/looks";

/** What a run's results can be filtered by. */
export const OUTCOMES = { ...STATUS, retried: BADGE.retried };
