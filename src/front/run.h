// What verbs and SQL share, from a plan to its result.
#pragma once

#include "exec/execute.h"
#include "relmr/relmr.h"

// Refuses a result that has two places to go, or needs a stream when the caller gave none.
bool check_output(Context *ctx, const relmr_options *options, const OutputOptions *output);

bool read_options(Arena *arena, const relmr_options *options, ReadOptions *read);

// Once all tables are open, refuses a --null or --type that named a column of none.
bool check_rules_used(Context *ctx, const ReadOptions *read);

// For the `target` of a COPY, or for NULL where the options say. Leaves the statement and the inputs to be filled in.
OutputOptions output_options(const relmr_options *options, const char *target);

// The rows that --limit allows, or NO_LIMIT.
bool read_limit(Context *ctx, const relmr_options *options, uint64_t *rows);

// `root`, which may be NULL, with only those rows.
const Node *plan_limited(Planner *planner, const Node *root, const relmr_options *options);

// Collective. Optimises the plan, and then explains it, runs it, or finds that its output is up to date.
bool run_plan(Planner *planner, const Node *root, const relmr_options *options, OutputOptions *output, Stats *stats);

// Collective. Prints the plan's stages to the stream.
bool explain_plan(Planner *planner, const Node *root, const relmr_options *options);

// Collective. Runs the plan, drops its rows, and prints its stages with what each did. Of `inputs`, only those count.
bool analyze_plan(Planner *planner, const Node *root, const relmr_options *options, const OutputOptions *inputs,
                  Stats *stats);

// Collective. Writes the file of --stats, if there is to be one: after a success, and after a stop on request.
void write_stats(Arena *arena, const relmr_options *options, Stats *stats);
