create or replace function kernel.start_comparisons(try kernel.try)
returns void
language plpgsql
as $$
declare
  before text := current_setting('kj.actor', true);
  judges kernel.context_type := kernel.find_type('judge');
  pair record;
  judge kernel.context;
begin
  if not exists (select from kernel.cast c where c.role = judges.name and c.model is not null) then
    return;
  end if;
  perform set_config('kj.actor', try.starter_id::text, true);
  for pair in
    -- Every pair costs a call, so only the best six meet.
    with passed as (
      select a, a.context_id, row_number() over (order by r.rank) as place
      from kernel.attempt a join kernel.context c on c.id = a.context_id join kj.attempts r on r.id = c.uid
      where a.try_id = try.context_id and a.outcome = 'passed' and a.fate is null order by r.rank limit 6
    )
    -- A judge leans towards one position, so each attempt comes first in about half of its pairs.
    select x.a as first, y.a as second from passed x, passed y
    where x.place <> y.place and (x.place < y.place) = ((x.place + y.place) % 2 = 1)
    order by x.place, y.place
  loop
    -- A child, so that the budget counts it; with no model of its own, no folder and so no tools.
    judge := null;
    select format('%s-judge-%s-%s', c.label, (pair.first).number, (pair.second).number), judges.name,
      judges.performer_id, c.id
    into judge.label, judge.type, judge.performer_id, judge.parent_id
    from kernel.context c where c.id = try.context_id;
    judge := kernel.insert_context(judge);
    perform kernel.enqueue_rc(judge.id, 'create');
    insert into kernel.comparison (turn_id, try_id, first_id, second_id) values (
      kj.drive(judge.uid::text, kernel.comparison_prompt(try, pair.first, pair.second)), try.context_id,
      (pair.first).context_id, (pair.second).context_id
    );
    update kernel.try t set state = 'judging' where t.context_id = try.context_id;
  end loop;
  perform set_config('kj.actor', coalesce(before, ''), true);
exception when others then
  -- A refusal, as of a judge who has been retired, would only recur.
  if sqlstate not like 'KJ%' then
    raise;
  end if;
  update kernel.try t set problem = sqlerrm where t.context_id = try.context_id;
end $$;

comment on function kernel.start_comparisons is
  'If a judge is cast, have it compare each pair of the attempts that passed, in the name of whoever started them.';
