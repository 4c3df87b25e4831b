/* Every factor and floor by which a run is diagnosed, each with its reason. tests/api/test_thresholds.py holds a log on
 * either side of each, and fails for one that it does not know. Spark's own constants are in spark_settings.h. */
#pragma once

#include "base/limits.h"

/* Skew in a shuffle */

/* Hashing many keys leaves tasks well within twice a typical one's data, so three times is a key's doing. */
static const double SKEW_RATIO = 3;
/* A task with less than both of these takes about as long to start as to run. */
static const int64_t SHUFFLE_FLOOR_BYTES = 4 * MIB;
static const int64_t SHUFFLE_FLOOR_ROWS = 100000;
/* Where most tasks are empty, this few with data cannot be each other's yardstick, and the even share is. */
static const int64_t TOO_FEW_PEERS = 2;
/* A join's second side is hot too if it has this much of the first one's excess: curing one would then leave skew. */
static const double SECOND_SIDE_SHARE = 0.25;
/* Without metrics for each side, one whose whole size is under this share of the hot task is not the hot one. */
static const double INNOCENT_SIDE_SHARE = 1.0 / 3;
/* Unread bytes must pass the unfinished tasks' fair share by this much, since those are seldom the average ones. */
static const double UNREAD_SURPLUS = 0.5;
/* With fewer partitions, some other key is too likely to land where NULL does. */
static const int64_t NULL_FEWEST_PARTITIONS = 16;
/* Counting rows places a packed partition only if chance moves the count by less than this share of a partition. */
static const double NULL_PLACE_PRECISION = 0.25;

/* Skew in files */

/* Reading a row costs far less than shuffling and sorting it, so these floors are higher. */
static const int64_t SCAN_FLOOR_BYTES = 16 * MIB;
static const int64_t SCAN_FLOOR_ROWS = 1000000;
/* Hadoop's counters miss what Parquet reads on other threads, so uneven bytes need this ratio of rows as well. */
static const double SCAN_ROWS_RATIO = 1.5;
/* Spark ends a split at a row group's or a line's end, so only this many splits' worth proves that it could not. */
static const double UNSPLIT_FACTOR = 2;
/* Photon's scans read a few KiB of shuffle. Under this share of its input, a stage's shuffle is not what it works on.
 */
static const double INCIDENTAL_SHUFFLE_SHARE = 0.001;

/* Work that multiplies inside a task */

/* A row that is only made costs less than one that is shuffled. */
static const int64_t OUTPUT_FLOOR_ROWS = 1000000;
/* Output rows for each input row. An ordinary join of one to many stays under this. */
static const double EXPLOSION_FACTOR = 4;
/* The output's ratio over the input's. Below this the input's skew explains the output's, and is what to cure. */
static const double EXPLOSION_LEAD = 2;
/* CPU beyond a typical task's that dropped pairs must cost: code that is not yet compiled can explain less. */
static const int64_t PAIRS_FLOOR_MS = 1000;
/* Testing a pair takes under a microsecond, so fewer pairs than this do not explain a millisecond of CPU. */
static const double PAIRS_EACH_MS = 1000;
/* A count within this many standard deviations of the typical one may be chance. */
static const double CHANCE_DEVIATIONS = 4;

/* Few tasks */

/* More tasks than this are a choice of size rather than an accident. */
static const int64_t HANDFUL = 8;
/* One task writes a report smaller than both of these in a second or two, and people do that on purpose. */
static const int64_t FEW_TASKS_FLOOR_BYTES = 32 * MIB;
static const int64_t FEW_TASKS_FLOOR_ROWS = 500000;
/* Twice Spark's largest split. So much in a task is too much even where the log shows no cause or no idle cores. */
static const int64_t LARGE_TASK_BYTES = 256 * MIB;
/* The cluster waits if it has this many cores for each busy task. */
static const int64_t IDLE_FACTOR = 2;
/* Keys that outnumber the partitions fill most of them, so if only one in this many has rows, the keys are few. */
static const int64_t SPARSE_FACTOR = 4;

/* Equal groups that collide */

/* A task holds a whole number of groups if it is within this share of a group of one. */
static const double GROUP_TOLERANCE = 0.15;
/* Hashing must put that many groups in some task in at least this share of jobs. */
static const double COLLISION_CHANCE = 0.01;
/* The advised partition count leaves this chance that three groups still meet. */
static const double ACCEPTED_COLLISION_CHANCE = 0.05;

/* Partitions that AQE packed into tasks */

/* Spark rounds sizes up by a tenth and merges pieces to a fifth over their target, so no pack or piece passes this. */
static const double TARGET_OVERSHOOT = 1.25;
/* A partition's size that is inferred from its task's is rough, so it needs this ratio. */
static const double PACKED_SKEW_RATIO = 10;
/* A partition with less of its stage's data is no straggler among tasks that are packed alike. */
static const double PACKED_LEAST_SHARE = 0.1;
/* A side's rows count a task's partitions only if there are this many for each; fewer are too unevenly hashed. */
static const int64_t PACKED_ROWS_EACH = 10;
/* With fewer partitions for each task than this, most tasks are one partition, and the tasks can be compared. */
static const double PACKED_PARTITIONS_EACH = 2;

/* Slow tasks */

/* Even tasks on a busy cluster differ in time by two or three times. */
static const double SLOW_RATIO = 4;
/* A smaller stage has no typical time. */
static const int64_t SLOW_FEWEST_TASKS = 4;
/* A pause to collect garbage or load classes can take seconds. */
static const int64_t SLOW_FLOOR_MS = 5000;
/* No warm-up explains this much. */
static const int64_t SLOW_BEYOND_DOUBT_MS = 30000;
/* Tasks that start within this time of each other warm their JVMs up together. */
static const int64_t FIRST_WAVE_MS = 2000;
/* One thing explains another, as data or garbage collection explain time, if it accounts for this share of it. */
static const double EXPLAINING_SHARE = 0.5;
/* A host is slow if its median over this many tasks is that many times the others'; two tasks may be chance. */
static const int64_t SLOW_HOST_FEWEST_TASKS = 3;
static const double SLOW_HOST_RATIO = 2;

/* AQE's verdict */

/* AQE saw the hot partition if it believed some task to have this share of its size. */
static const double BELIEVED_SHARE = 0.5;
/* If the tasks are this share of the partitions, few were merged, and the median task is the median partition. */
static const double UNMERGED_SHARE = 0.9;
/* A mapper's block with this share of the partition leaves a piece that is still hot. */
static const double COARSE_BLOCK_SHARE = 1.0 / 3;
/* Two large blocks would have been parted, so only one with this share explains that nothing was. */
static const double SOLE_BLOCK_SHARE = 0.75;

/* Advice */

/* A simpler cure goes first if it does this much of what the best one does. */
static const double ABOUT_AS_WELL = 0.7;
/* Settings are no cure if they leave more of the hot partition in one piece. */
static const double MOST_LEFT_BY_SETTINGS = 0.6;
/* The advisory size stays if it makes this many pieces. A new one makes more, as the partition may shrink. */
static const double PIECES_ENOUGH = 8;
static const double PIECES_WANTED = 12;
/* A threshold or factor stays if the partition passes it by this much, which a day's change does not undo. */
static const double SETTING_MARGIN = 1.5;
/* A new threshold is this far under the partition, so that the next hottest are split too. */
static const double THRESHOLD_MARGIN = 4;
/* Cheap to broadcast on any cluster. */
static const int64_t SMALL_BROADCAST_BYTES = 32 * MIB;
/* A hash table is several times its rows, so these stay far inside the driver's memory and Spark's limit of 8 GiB. */
static const double BROADCAST_DRIVER_SHARE = 0.125;
static const int64_t LARGE_BROADCAST_BYTES = 512 * MIB;
/* More pieces or partitions cost more to schedule than they save, and past this Spark averages their sizes. */
static const int64_t MOST_PIECES = 2000;
