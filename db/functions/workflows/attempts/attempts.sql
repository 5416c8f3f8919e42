create or replace view kj.attempts as
select c.uid as id, c.label, board.label as try_label, board.uid as try_id, a.number,
  row_number() over (
    partition by board.uid, board.label, t.cwd
    order by (a.outcome = 'passed') is not true, (a.outcome = 'unchecked') is true,
      case when t.higher_is_better then -measured.score else measured.score end, judged.wins desc nulls last,
      (a.files > 0) is not true, a.added + a.removed, spent.cost, spent.tokens, a.number
  )::integer as rank,
  a.model, coalesce(a.outcome, case
    when below.ask_id is not null then 'asking' when not below.is_live then 'checking'
    when turn.calls = 0 then 'starting' else 'working'
  end) as state,
  a.outcome is not distinct from 'passed' as passed, a.exit_code, a.output, a.files, a.added, a.removed,
  extract(epoch from turn.ended_at - turn.created_at)::float as seconds, spent.calls, spent.tokens,
  spent.cost, judged.wins, turn.is_over_budget, a.fate, below.ask_id, a.caveats, a.folder, a.start_digest, a.turn_id,
  t.state as try_state, t.problem as judge_problem, source.label as source, t.cwd, t.prompt, t.check_command, t.protect,
  t.before_block, t.created_at, a.ended_at, t.metric, t.higher_is_better, measured.score, a.metrics
from kernel.attempt a
join kernel.try t on t.context_id = a.try_id
join kernel.context c on c.id = a.context_id
join kernel.context board on board.id = a.try_id
join kernel.context source on source.id = t.source_id
join kernel.turn turn on turn.id = a.turn_id
cross join lateral (select (a.metrics ->> t.metric)::float) measured (score)
cross join lateral (
  with recursive family (id) as (
    select a.context_id
    union all
    select child.id from family join kernel.context child on child.parent_id = family.id
  )
  select array_agg(k.id) as turns, bool_or(k.ended_at is null) as is_live,
    (array_agg(k.ask_id order by k.id) filter (where k.ask_id is not null))[1] as ask_id
  from family join kernel.turn k on k.context_id = family.id
  where k.created_at <= coalesce(a.ended_at, 'infinity')
) below
cross join lateral (
  select count(*)::integer as calls,
    coalesce(sum(
      coalesce(m.input_tokens, 0) + coalesce(m.cache_write_tokens, 0) + coalesce(m.cache_read_tokens, 0)
        + coalesce(m.output_tokens, 0)
    ), 0)::bigint as tokens,
    case when count(*) filter (where m.state = 'done' and m.cost is null) = 0 then coalesce(sum(m.cost), 0) end as cost
  from kernel.model_call m where m.turn_id = any (below.turns) and m.state <> 'running'
) spent
cross join lateral (
  select case when count(*) > 0 then count(*) filter (where k.winner_id = a.context_id) end::integer as wins
  from kernel.comparison k
  where k.try_id = a.try_id and a.context_id in (k.first_id, k.second_id) and k.winner_id is not null
) judged;

comment on view kj.attempts is
  'Every attempt: starting, working, asking or checking, then passed, failed or unchecked. `rank` goes by the check, '
  'the `score`, the judge''s `wins`, having changed anything, fewest lines and then lowest cost. `metrics` are the '
  'last that the check printed, and `score` is the one that the try ranks by. `output` is the check''s, or why '
  'there was none. `cost` includes its children''s, and is null where a model has no price.';
