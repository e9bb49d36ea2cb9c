#define NCURSES_WIDECHAR 1
#include "decoder/cli/watch/terminal.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>
#include <wchar.h>

#include "decoder/base/text.h"
#include "decoder/cli/messages.h"
#include "decoder/cli/watch/watching.h"
#include "decoder/output/top/screen.h"
#include "trace/format/system.h"

#define OPENING_BUDGET_NS 300000000U /* then we draw, so that a large job fills in bit by bit */
#define ESCAPE 27
#define ESCAPE_DELAY_MS 50
#define CONTROL(letter) ((letter)&037)
#define FAR_STEPS (1L << 30)

/* The wheel's copy of ncurses would otherwise look only in the folder where it was built. */
#define TERMINFO_FOLDERS "/etc/terminfo:/lib/terminfo:/usr/share/terminfo"

enum { YELLOW_PAIR = 1, RED_PAIR };

struct terminal {
    struct gt_watch *watch;
    struct gt_top_view *view;
    attr_t tones[GT_TONE_ALARM + 1];
};

static void start(struct terminal *terminal)
{
    const bool wants_colour = *gt_style_for(stdout).red;
    const char *const name = getenv("TERM");
    setlocale(LC_CTYPE, "");
    setenv("TERMINFO_DIRS", TERMINFO_FOLDERS, false);
    if (!newterm(NULL, stdout, stdin) || !tigetstr("cup")) {
        endwin();
        gt_die("the terminal '%s' is unknown, or cannot move its cursor; set TERM, or use --once",
               name ? name : "");
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    terminal->tones[GT_TONE_HEADING] = terminal->tones[GT_TONE_ALARM] = A_BOLD;
    terminal->tones[GT_TONE_DIM] = A_DIM;
    if (wants_colour && has_colors() && start_color() == OK && use_default_colors() == OK) {
        init_pair(YELLOW_PAIR, COLOR_YELLOW, -1);
        init_pair(RED_PAIR, COLOR_RED, -1);
        terminal->tones[GT_TONE_WARNING] |= COLOR_PAIR(YELLOW_PAIR);
        terminal->tones[GT_TONE_ALARM] |= COLOR_PAIR(RED_PAIR);
    }
}

/* Cuts the line at the screen's edge. What the user's locale cannot show becomes a question mark.
 */
static void draw_line(int y, const char *text, attr_t attributes)
{
    attrset(attributes);
    mvhline(y, 0, ' ' | attributes, COLS);
    mbstate_t state = { 0 };
    for (int x = 0; *text;) {
        wchar_t character;
        size_t length = mbrtowc(&character, text, MB_CUR_MAX, &state);
        if (length > MB_CUR_MAX || wcwidth(character) < 0) {
            length = length > MB_CUR_MAX ? 1 : length;
            state = (mbstate_t){ 0 };
            character = L'?';
        }
        if ((x += wcwidth(character)) > COLS)
            break;
        addnwstr(&character, 1);
        text += length;
    }
}

static void draw(const struct terminal *terminal, const struct gt_top_tables *tables)
{
    struct gt_session *const earlier = gt_scratch_begin();
    const struct gt_part screen =
        gt_top_screen(terminal->view, tables, terminal->watch, (size_t)COLS, (size_t)LINES);
    for (size_t y = 0; y < screen.lines.count; y++) {
        const struct gt_line *const line = &screen.lines.items[y];
        draw_line((int)y, line->text,
                  terminal->tones[line->tone] | (line->is_chosen ? A_REVERSE : 0));
    }
    refresh();
    free(screen.lines.items);
    gt_scratch_end(earlier);
}

static long steps_of(int key)
{
    switch (key) {
    case KEY_UP:
    case 'k':
        return -1;
    case KEY_DOWN:
    case 'j':
        return 1;
    case KEY_PPAGE:
        return -LINES / 2;
    case KEY_NPAGE:
        return LINES / 2;
    case KEY_HOME:
    case 'g':
        return -FAR_STEPS;
    case KEY_END:
    case 'G':
        return FAR_STEPS;
    default:
        return 0;
    }
}

static void obey(struct gt_top_view *view, const struct gt_top_tables *tables, int key)
{
    if (steps_of(key))
        gt_top_move(view, tables, steps_of(key));
    else if (key == '\n' || key == KEY_ENTER || key == KEY_RIGHT)
        gt_top_open(view, tables);
    else if (key == ESCAPE || key == KEY_LEFT || key == KEY_BACKSPACE)
        gt_top_go_back(view);
    else if (key == 's')
        view->order = (view->order + 1) % GT_TOP_ORDERS;
    else if (key == 'l' || key == 'c' || key == 'm')
        gt_top_switch(view, key == 'l' ? GT_BY_SITE : key == 'c' ? GT_BY_CATEGORY : GT_BY_MODULE);
    else if (key == CONTROL('L') || key == KEY_RESIZE)
        clearok(stdscr, true);
}

/* Under nohup there is no SIGHUP, and reading a terminal that has gone returns at once. */
static bool has_hung_up(void)
{
    struct pollfd input = { .fd = STDIN_FILENO };
    return poll(&input, 1, 0) > 0;
}

void gt_terminal_run(struct gt_watch *watch, struct gt_top_view *view, uint64_t every_ns)
{
    struct terminal terminal = { watch, view, { 0 } };
    start(&terminal);
    uint64_t next_poll_ns = 0, next_survey_ns = 0;
    for (int key = 0; key != 'q' && !has_hung_up();) {
        const uint64_t start_ns = gt_clock_read_ns(CLOCK_MONOTONIC);
        const bool is_opening = watch->waiting_count;
        if (start_ns >= next_poll_ns || is_opening) {
            gt_watch_update(watch, OPENING_BUDGET_NS);
            next_poll_ns = start_ns + GT_MIN(every_ns, GT_POLL_NS);
        }
        if (start_ns >= next_survey_ns || is_opening) {
            gt_watch_survey(watch);
            next_survey_ns = start_ns + every_ns;
        }
        struct gt_top_tables tables = gt_top_tables_make(view, watch);
        draw(&terminal, &tables);
        const uint64_t now_ns = gt_clock_read_ns(CLOCK_MONOTONIC);
        const bool waits = next_poll_ns > now_ns && !watch->waiting_count;
        timeout(waits ? (int)((next_poll_ns - now_ns) / 1000000) + 1 : 0);
        key = getch();
        obey(view, &tables, key);
        gt_top_tables_release(&tables);
    }
    endwin();
}
