"""One peer on an empty database. It runs in an environment of its own.

run.py langgraph URL DURABILITY SNAPSHOT_FREQUENCY
run.py dbos URL STREAMS

Each line of input is a JSON list: the name of some work, then its arguments. Each is answered by a line of JSON.
"""

import json
import sys
import time
import uuid
from typing import Annotated, TypedDict

import psycopg


def ask(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        return int(connection.execute(query).fetchone()[0])


def milliseconds(work, times):
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        taken.append(1000 * (time.perf_counter() - began))
    return taken


def serve(*works):
    by_name = {work.__name__: work for work in works}
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(by_name[name](*arguments)), flush=True)


def langgraph(url, durability, snapshot_frequency):
    from langchain_core.messages import AIMessage, HumanMessage
    from langgraph.channels import DeltaChannel
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.graph import START, StateGraph

    replies = []

    # Cheaper than its own reducer for messages, which also merges by id.
    def extend(state, writes):
        return state + [message for write in writes for message in write]

    class State(TypedDict):
        messages: Annotated[list, DeltaChannel(extend, snapshot_frequency=int(snapshot_frequency))]

    def thread(name):
        return {"configurable": {"thread_id": name}}

    def turns(exchanges):
        prompts = iter([prompt for prompt, _ in exchanges])
        replies.extend(reply for _, reply in reversed(exchanges))
        return milliseconds(
            lambda: graph.invoke({"messages": [HumanMessage(next(prompts))]}, main, durability=durability),
            len(exchanges),
        )

    def loads(times):
        return milliseconds(lambda: graph.get_state(main), times)

    def forks(times):
        return milliseconds(
            lambda: graph.update_state(thread(str(uuid.uuid4())), graph.get_state(main).values, "reply"), times
        )

    def messages():
        return len(graph.get_state(main).values["messages"])

    def vacuum():
        saver.conn.execute("vacuum analyze")

    def stored():
        return ask(url, "select sum(pg_total_relation_size(relid)) from pg_stat_user_tables")

    with PostgresSaver.from_conn_string(url) as saver:
        saver.setup()
        plan = StateGraph(State).add_node("reply", lambda _: {"messages": [AIMessage(replies.pop())]})
        graph, main = plan.add_edge(START, "reply").compile(saver), thread("main")
        serve(turns, loads, forks, messages, vacuum, stored)


def dbos(url, streams):
    from dbos import DBOS

    streams = int(streams)
    DBOS(config={"name": "bench", "system_database_url": url, "log_level": "ERROR", "sys_db_pool_size": streams + 4})

    # From a step, a write is not also checkpointed as it would be from the workflow itself.
    @DBOS.step()
    def write(count):
        for _ in range(count):
            DBOS.write_stream("reply", "token ")

    @DBOS.workflow()
    def reply(count):
        write(count)

    def together(count):
        for running in [DBOS.start_workflow(reply, count) for _ in range(streams)]:
            running.get_result()

    def stream(deltas):
        position = "select pg_current_wal_insert_lsn() - '0/0'"
        together(10)
        before = ask(url, position)
        [taken] = milliseconds(lambda: together(deltas), 1)
        return {"rate": streams * deltas / taken * 1000, "wal": (ask(url, position) - before) / (streams * deltas)}

    DBOS.launch()
    try:
        serve(stream)
    finally:
        DBOS.destroy()


if __name__ == "__main__":
    {"langgraph": langgraph, "dbos": dbos}[sys.argv[1]](*sys.argv[2:])
