#include "corpora/convert.h"
#include "cli/command.h"
#include "cli/signals.h"

#include <limits.h>

static const char DETAILS[] =
    "An INPUT is a file, which may be gzipped, or a folder of them. The context \"paper\" is the\n"
    "whole document, but for bridging first+2,0 with \"no answer\" for an antecedent outside it.\n"
    "With any other context, such a question is skipped in training and scored as wrong.\n"
    "Every format from conll on, but for ptb, also has the kind document: whole texts with their\n"
    "mentions, links and triggers, in place of questions.\n"
    "\n"
    "Example:\n"
    "  spanmix convert conllu gum/dep --kind bridging --split dev --split-file gum/splits.md \\\n"
    "      -o bridging/dev.json";

static void clear_options(SmConvertOptions *options) {
    g_strfreev(options->inputs);
    g_free(options->output);
    g_free(options->kind);
    g_free(options->context);
    g_free(options->split);
    g_free(options->split_file);
    g_strfreev(options->text_folders);
    g_free(options->antecedent);
    g_free(options->layers);
    g_free(options->thin);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SmConvertOptions, clear_options)

bool sm_command_convert(int argc, char **argv, GError **error) {
    g_auto(SmConvertOptions) options = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
         "The pairs to write; name them .jsonl for a corpus of any size", "PAIRS.json"},
        {"kind", 0, 0, G_OPTION_ARG_FILENAME, &options.kind,
         "squad, sluice, vpe, coref, bridging or document; needed where a format has several",
         "KIND"},
        {"context", 0, 0, G_OPTION_ARG_FILENAME, &options.context,
         "paper (the default), document, B,A (sentences before and after) or first+B,A", "RULE"},
        {"split", 0, 0, G_OPTION_ARG_FILENAME, &options.split,
         "Only train, dev or test: the corpus's own split, or else a fixed one", "SPLIT"},
        {"split-file", 0, 0, G_OPTION_ARG_FILENAME, &options.split_file,
         "A list of the split's documents, or a folder with SPLIT.ids", "PATH"},
        {"text", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.text_folders,
         "The texts that stand-off labels point into; once for each corpus", "DIR"},
        {"antecedent", 0, 0, G_OPTION_ARG_FILENAME, &options.antecedent,
         "coref: answer with the entity's first mention (the default) or the nearest", "WHICH"},
        {"anaphoric-only", 0, 0, G_OPTION_ARG_NONE, &options.anaphoric_only,
         "coref: do not ask about an entity's first mention", NULL},
        {"last-case-only", 0, 0, G_OPTION_ARG_NONE, &options.last_case_only,
         "bos-spenader: keep each article's last case, as the paper's code does", NULL},
        {"word-tags", 0, 0, G_OPTION_ARG_NONE, &options.word_tags,
         "conll, conllu: keep lemmas, parts of speech and entity types, for DrQA", NULL},
        {"layers", 0, 0, G_OPTION_ARG_FILENAME, &options.layers,
         "document: some of coref,singletons,bridging,vpe,sluice; by default those found", "LIST"},
        {"tree-triggers", 0, 0, G_OPTION_ARG_NONE, &options.tree_triggers,
         "document: label ellipsis triggers by rule, from English dependency trees", NULL},
        {"thin", 0, 0, G_OPTION_ARG_FILENAME, &options.thin,
         "document: keep the sentences with triggers, and one in N with look-alikes", "N"},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &options.strict,
         "Refuse a damaged record, where it would be mended or dropped", NULL},
        {0}};
    g_autofree char *formats = sm_convert_describe_formats();
    g_autofree char *details =
        g_strconcat("Formats and their kinds:\n", formats, "\n", DETAILS, NULL);
    const SmUsage usage = {"FORMAT INPUT... --kind KIND -o PAIRS.json",
                           "Turns a corpus into question-answer pairs or annotated documents, and "
                           "says\nwhat it read, kept and dropped.",
                           details, 2, INT_MAX};
    if (!sm_command_parse(&usage, entries, &argc, &argv, error) ||
        !sm_command_require(options.output, "-o PAIRS.json", error))
        return false;
    options.format = argv[1];
    options.inputs = g_new0(char *, (size_t)argc - 1);
    for (int i = 2; i < argc; i++)
        options.inputs[i - 2] = g_strdup(argv[i]);
    sm_signals_catch(); /* so that an interrupted run removes its temporary file */
    options.monitor = &sm_signals;
    return sm_convert(&options, error);
}
