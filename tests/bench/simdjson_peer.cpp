// usage: simdjson-peer PLAIN_LOG
// Reads with simdjson's on-demand parser what unskew reads of each finished task, on one thread, and prints the seconds
// that took. It adds the numbers up and keeps none, and looks at no stage, job or plan.
#include <fcntl.h>
#include <simdjson.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string_view>

namespace json = simdjson::ondemand;

static uint64_t add_up_task(json::document &event)
{
    uint64_t sum = event["Stage ID"];
    json::object info = event["Task Info"];
    for (const char *name : {"Launch Time", "Finish Time"})
        sum += uint64_t(info[name]);
    for (json::object accumulable : info["Accumulables"]) {
        sum += uint64_t(accumulable["ID"]);
        uint64_t update = 0;
        if (accumulable["Update"].get_uint64_in_string().get(update) == simdjson::SUCCESS)
            sum += update;
    }
    json::object metrics = event["Task Metrics"];
    sum += uint64_t(metrics["Executor Run Time"]);
    json::object shuffle = metrics["Shuffle Read Metrics"];
    for (const char *name : {"Remote Bytes Read", "Local Bytes Read", "Total Records Read"})
        sum += uint64_t(shuffle[name]);
    return sum;
}

// The parser reads a little past a line's end, so the file is mapped over a larger area.
static std::string_view map_padded(int file)
{
    size_t size = lseek(file, 0, SEEK_END);
    void *area = mmap(nullptr, size + simdjson::SIMDJSON_PADDING, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *text = mmap(area, size, PROT_READ, MAP_PRIVATE | MAP_FIXED | MAP_POPULATE, file, 0);
    return text == MAP_FAILED ? std::string_view() : std::string_view(static_cast<char *>(text), size);
}

int main(int argc, char **argv)
{
    auto started = std::chrono::steady_clock::now();
    std::string_view log = argc == 2 ? map_padded(open(argv[1], O_RDONLY)) : std::string_view();
    json::parser parser;
    uint64_t sum = 0;
    for (size_t start = 0, end; (end = log.find('\n', start)) != log.npos; start = end + 1) {
        json::document event = parser.iterate(&log[start], end - start, end - start + simdjson::SIMDJSON_PADDING);
        if (std::string_view(event["Event"]) == "SparkListenerTaskEnd")
            sum += add_up_task(event);
    }
    munmap(const_cast<char *>(log.data()), log.size());
    std::printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
    return sum == 0;
}
