create or replace function kernel.tell_prompt(target bigint, prompt bigint)
returns text
language sql stable
as $$
  with prompts as (
    select b.id, row_number() over (order by r.position desc) as place
    from kernel.revisions(target) r join kernel.block b on b.id = r.block_id
    where (b.role, b.kind) = ('user', 'text') and not r.excluded
  )
  select coalesce((
    select case place when 1 then 'the last prompt' else 'the ' || to_char(place, 'FM9999999th') || ' last prompt' end
    from prompts where id = prompt
  ), 'an earlier prompt')
$$;

comment on function kernel.tell_prompt is 'Names a prompt for a model, which sees no ids: "the 2nd last prompt".';
