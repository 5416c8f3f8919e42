create or replace function kernel.allowances(target bigint)
returns jsonb
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
begin
  return (
    with recursive served (id, allows) as (
      select t.id, t.allows from kernel.turn t where t.context_id = target and t.ended_at is null
      union
      select t.id, t.allows
      from served s
      join kernel.assignment j on j.turn_id = s.id
      join kernel.turn t on t.id = j.parent_turn_id and t.ended_at is null and t.prompt_id = j.prompt_id
    )
    select coalesce(jsonb_agg(jsonb_build_object(
      'verdict', 'allow', 'words', words,
      'title', '--allow ' || (select string_agg(word, ' ') from jsonb_array_elements_text(words) word)
    )), '[]')
    from served, jsonb_array_elements(allows) words
  );
end $$;

comment on function kernel.allowances is
  'The patterns that are allowed for a context''s live turn, and for the live turns that delegated to it, as policy.';
