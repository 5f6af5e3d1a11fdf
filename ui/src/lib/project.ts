import { createContext } from "svelte";
import type { Project } from "./api/generated";

/** The project whose views are open. */
export const [currentProject, setCurrentProject] = createContext<() => Project>();
