create or replace function kj.suggest_rules(policy jsonb default '[]', most integer default 5, last integer default 2000)
returns jsonb
language plpgsql stable security definer set search_path = '' set jit = off
as $$
begin
  perform kernel.require_between('the number of suggestions', most, 1, 50);
  perform kernel.require_between('the number of approvals to read', last, 1, 20000);
  return (
    with approved as materialized (
      select d.ask_id as id, d.created_at from kernel.decision d
      where d.verdict = 'allowed' and d.decider_id is not null
        -- Whoever wrote an export chose what it says was allowed.
        and not (select t.is_imported from kernel.ask a join kernel.turn t on t.id = a.turn_id where a.id = d.ask_id)
      order by d.created_at desc, d.ask_id limit last
    ), avoidable as materialized (
      select * from kernel.avoidable_asks(array(select id from approved), coalesce(policy, '[]'))
    ), denied as materialized (
      select distinct family
      from kernel.decision d join kernel.ask a on a.id = d.ask_id,
        jsonb_path_query(a.statements, '$[*] ? (@.verdict == "ask").family') family
      where d.verdict = 'denied' and d.decider_id is not null
    ), asking as materialized (
      select a.id, a.tool, s -> 'family' as family, s ->> 'effect' as effect,
        dense_rank() over (order by s -> 'family')::integer as number,
        kernel.could_be_pattern(a.tool, s) and s -> 'family' not in (select * from denied) as is_fit
      from avoidable a, jsonb_array_elements(a.statements) s
    ), needs as (
      select families, count(*) as asks
      from (select array_agg(distinct number) as families from asking group by id having bool_and(is_fit)) each_ask
      group by families
    ), unconfined as (
      -- The sandbox confines neither the other tools nor the kernel's verbs.
      select regexp_replace(a.cwd, '(/\.kj/worktrees/[^./][^/]*)+$', '') as folder, count(*) as saves
      from avoidable a
      where a.tool = 'shell' and not a.was_confined
        and not jsonb_path_exists(a.statements, '$[*].words[0] ? (@ like_regex "(^|/)kj$")')
      group by 1
    )
    select jsonb_build_object(
      'approvals', (select count(*) from approved), 'since', (select min(created_at) from approved),
      'rules', (
        select coalesce(jsonb_agg(jsonb_build_object('saves', c.saves, 'patterns', (
          select jsonb_agg(jsonb_build_object('words', p.family, 'cautions', kernel.cautions(
            p.tool, array(select jsonb_array_elements_text(p.family)), p.effects
          )) order by p.family)
          from (
            select s.family, min(s.tool) as tool, array_agg(distinct s.effect) as effects
            from asking s where s.number = any (c.families) group by s.family
          ) p
        )) order by c.place), '[]')
        from kernel.choose_families((select jsonb_agg(needs) from needs), most) c
      ),
      'folders', (
        select coalesce(jsonb_agg(u order by u.saves desc, u.folder), '[]')
        from (
          select * from unconfined where saves > 1 and not kj.is_sandboxed(folder) order by saves desc, folder limit 20
        ) u
      )
    )
  );
end $$;

comment on function kj.suggest_rules is
  'From the `last` approvals that reviewers gave: the policy patterns that would have saved the most asks, and the '
  'most that trusting each folder would have. `policy` is the rules in force, as for `kj.check_plan`.';
