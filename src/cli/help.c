#include "cli/help.h"

typedef struct {
    const char *operands;
    const char *summary;
    const char *details;
    const char *examples;
} CommandHelp;

static const CommandHelp COMMANDS[COMMAND_NONE] = {
    [COMMAND_SELECT] = {"TABLE --where EXPR", "the rows that meet a condition",
                        "Keeps duplicates and the input's order. In EXPR, 'text' is a string and \"a/b\" is a name.",
                        "  relmr select halos.h5:/Group --where 'mass > 1e12 AND pos[0] < 250'\n"
                        "  relmr select stars.h5 --where \"kind IN ('O', 'B')\" --columns rowid,mass -o hot.csv\n"},
    [COMMAND_PROJECT] = {"TABLE --columns a,b", "the distinct rows of some columns",
                         "The result is a set, in no fixed order, unless --all is given.",
                         "  relmr project 'run*.h5:/events' --columns run,subrun\n"},
    [COMMAND_UNION] = {"TABLE TABLE...", "the rows that are in any table",
                       "Columns match by name. --where and --columns apply to each input.",
                       "  relmr union r.h5 s.h5 --provenance\n"
                       "  relmr union 2023.h5 2024.h5 --all -o both.h5\n"},
    [COMMAND_INTERSECT] = {"TABLE TABLE...", "the rows that are in every table",
                           "Columns match by name. --where and --columns apply to each input.",
                           "  relmr intersect a.h5:/spill a.h5:/neutrino --columns run,subrun,evt\n"},
    [COMMAND_DIFFERENCE] = {"TABLE TABLE...", "the rows of the first table that are in no other",
                            "Columns match by name. --where and --columns apply to each input.",
                            "  relmr difference before.h5:/stars after.h5:/stars --columns id -o gone.h5\n"},
    [COMMAND_JOIN] = {"TABLE TABLE... [--on KEYS]", "rows matched by their keys",
                      "Keys come first, once, under the left name. A later table's column whose name is taken\n"
                      "gets that table's position, as in mass_2. --where and --columns apply to the result.\n"
                      "An inner join of three or more tables runs in one shuffle where that sends fewer rows;\n"
                      "--explain shows the choice, and --set join=shares forces it.",
                      "  relmr -n auto join 'l2b.h5:/BEAM*' 'l4a.h5:/BEAM*' --on shot_number -o shots.h5\n"
                      "  relmr join map.h5:/pixels map.h5:/bins --on bin1_id=rowid --columns chrom,count\n"
                      "  relmr join wanted.h5 seen.h5 --on id --kind anti\n"},
    [COMMAND_COPY] = {"TABLE -o OUTPUT", "a table in another file or format",
                      "Keeps the input's order. A pattern or an @LIST concatenates many files.",
                      "  relmr copy 'snap.*.h5:/PartType1' -o particles.h5\n"
                      "  relmr copy result.h5 -o result.csv\n"
                      "  relmr copy catalogue.txt --type id=string -o catalogue.h5\n"},
    [COMMAND_MATCH] = {"TABLE TABLE --sky RA,DEC", "rows matched by the distance between them",
                       "Give --sky or --position. The columns are those of join, and then `distance`, in the unit\n"
                       "of --within, or else in degrees or the positions' own unit. With --sky, --within takes mas,\n"
                       "arcsec, arcmin, deg, rad, m or km; with a time, ns, us, ms, s, min, h or d. --on adds keys\n"
                       "that must be equal. --where and --columns apply to the result.",
                       "  relmr match gaia.h5 wise.h5 --sky ra,dec --within 1arcsec --nearest 1 -o both.h5\n"
                       "  relmr match snap.h5:/PartType1 fof.h5:/Group --position Coordinates=GroupPos --box 75000\n"
                       "  relmr match events.csv readings.csv --position time --on station --within 5min\n"},
    [COMMAND_SQL] =
        {"(QUERY | -f JOB.sql)", "the result of SQL queries",
         "FROM takes a name from -t, a 'TABLE' in single quotes, a subquery, range(), unnest() or a call below.\n"
         "A job is queries, CREATE VIEW name AS query and COPY (query) TO 'OUTPUT', with semicolons between them.\n"
         "DESCRIBE query lists its columns, and SUMMARIZE query their statistics; both take a table too.\n"
         "EXPLAIN ANALYZE query runs it, and prints each stage's rows, bytes shuffled and time.\n"
         "$NAME is a value, a TABLE or an OUTPUT from -D, and is never read as SQL.\n"
         "WITH RECURSIVE fails after 100,000 iterations; --set max_iterations=N changes that.",
         "  relmr sql \"SELECT kind, count(*), avg(mass) FROM 'stars.h5' GROUP BY kind\"\n"
         "  srun relmr sql -t a='snap_098.*.h5:/PartType1' -t b='snap_099.*.h5:/PartType1' -o moved.h5 \\\n"
         "      'SELECT a.halo, b.halo, count(*) n FROM a JOIN b USING (ParticleIDs) GROUP BY 1, 2'\n"
         "  relmr sql \"SUMMARIZE 'stars.h5'\"\n"
         "  relmr sql -f job.sql -D input=run7.h5 -D least_mass=1e12\n"},
    [COMMAND_LS] = {"FILE[:PATH]", "the tables in a file",
                    "Shows rows, columns and types, and what cannot be read and why.",
                    "  relmr ls snap.0.h5\n"
                    "  relmr ls snap.0.h5:/PartType1\n"},
};

static const char TABLES[] =
    "A TABLE is FILE[:PATH], or @LIST for a file with one of those on each line. FILE and PATH\n"
    "may hold *, ? and [...]; put such a pattern in quotes. A FILE is HDF5, netCDF, FITS, or text\n"
    "such as CSV, also in gzip; - is standard input. These calls are a TABLE too:\n"
    "  \"grid('FILE', 'NAME', ...)\"     a row for each cell of those datasets\n"
    "  \"attributes('FILE:PATH')\"       a row for each object, with its attributes\n"
    "  \"text('FILE', header = false)\"  text with options of its own\n"
    "Without -o a preview is printed.\n";

static void print_options(Command command) {
    printf("\nOptions:\n");
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (command == COMMAND_NONE || option_applies(&OPTIONS[i], command))
            printf("  %-23s %s\n", OPTIONS[i].usage, OPTIONS[i].help);
}

static void print_overview(void) {
    printf("Usage: relmr [-n N] COMMAND TABLE... [OPTION]...                 on this machine\n"
           "       (mpirun -n N | srun) relmr COMMAND TABLE... [OPTION]...   on a cluster\n\n"
           "Relational algebra on HDF5 files, on any number of MPI ranks.\n\nCommands:\n");
    for (size_t i = 0; i < COMMAND_NONE; i++)
        printf("  %-10s %-27s %s\n", COMMAND_NAMES[i], COMMANDS[i].operands, COMMANDS[i].summary);
    printf("\n%s", TABLES);
    print_options(COMMAND_NONE);
    printf("\nExamples:\n%s%s%s%s", COMMANDS[COMMAND_LS].examples, COMMANDS[COMMAND_SELECT].examples,
           COMMANDS[COMMAND_JOIN].examples, COMMANDS[COMMAND_SQL].examples);
    printf("\n`relmr COMMAND --help` shows the options of one command.\n"
           "Exit status: 0 success, 1 a failure of data, I/O or resources, 2 a wrong command or query,\n"
           "75 stopped by SIGUSR1, with every finished output kept.\n");
}

void print_help(Command command) {
    if (command == COMMAND_NONE) {
        print_overview();
        return;
    }
    const CommandHelp *help = &COMMANDS[command];
    printf("Usage: relmr %s %s [OPTION]...\n\nGives %s.\n%s\n", COMMAND_NAMES[command], help->operands, help->summary,
           help->details);
    if (command != COMMAND_LS)
        printf("\n%s", TABLES);
    print_options(command);
    printf("\nExamples:\n%s", help->examples);
}
