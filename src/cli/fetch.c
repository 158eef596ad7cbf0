#include "cli/command.h"
#include "fetch/hub.h"
#include "fetch/open_corpora.h"

#include <stdio.h>

static const SmUsage usage = {
    .arguments = "MODEL_ID | --corpus NAME [-o DIR]",
    .summary = "Downloads a pretrained model or an open corpus, and prints its folder.\n"
               "What is already there needs no network.",
    .details =
        "Models go to Hugging Face's cache, and heed HF_HOME, HF_HUB_CACHE, HF_ENDPOINT,\n"
        "HF_TOKEN, HF_TOKEN_PATH and HF_HUB_OFFLINE. Corpora are pinned by checksum, and\n"
        "come from SPANMIX_MIRROR if it is set. Both heed CURL_CA_BUNDLE and SSL_CERT_FILE.\n\n"
        "Examples:\n"
        "  spanmix fetch google-bert/bert-base-uncased\n"
        "  spanmix fetch --corpus gum -o corpora",
    .min_arguments = 0,
    .max_arguments = 1,
};

bool sm_command_fetch(int argc, char **argv, GError **error) {
    g_autofree char *corpus = NULL;
    g_autofree char *root = NULL;
    const GOptionEntry options[] = {
        {"corpus", 0, 0, G_OPTION_ARG_FILENAME, &corpus,
         "squad, gum, litbank, ewt or opensubtitles", "NAME"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &root,
         "put the corpus below this folder (default ~/.cache/spanmix)", "DIR"},
        {0},
    };
    if (!sm_command_parse(&usage, options, &argc, &argv, error))
        return false;
    if (corpus ? argc > 1 : argc == 1)
        return sm_bad_input(error, "name either a model or a corpus; usage: spanmix fetch %s",
                            usage.arguments);
    if (root && !corpus)
        return sm_bad_input(error, "-o is for corpora; HF_HOME says where models go");
    g_autofree char *folder =
        corpus ? sm_open_corpus_fetch(corpus, root, error) : sm_model_resolve(argv[1], NULL, error);
    if (folder)
        puts(folder);
    return folder;
}
