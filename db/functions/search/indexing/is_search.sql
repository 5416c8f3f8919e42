create or replace function kernel.is_search(block bigint)
returns boolean
language plpgsql stable
as $$
declare
  call bigint := (
    select case b.kind when 'tool_call' then b.id when 'tool_result' then b.parent_id end
    from kernel.block b where b.id = block
  );
begin
  return call is not null and exists (
    select from kernel.revision r join kernel.body y on y.id = r.body_id
    where r.block_id = call and left(y.content, 60) ~ case r.detail ->> 'tool'
      when 'kj' then '"command":\s*"(kj )?(--json )?search ' when 'shell' then '"command":\s*"kj (--json )?search ' end
  );
end $$;

comment on function kernel.is_search is
  'Whether a block is a model''s search, or its result. Indexed, those would be the best match for the next one.';
