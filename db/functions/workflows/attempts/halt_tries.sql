create or replace function kernel.halt_tries(cause text)
returns void
language plpgsql
as $$
begin
  perform kernel.end_try(t.context_id, cause) from kernel.try t where t.ended_at is null;
end $$;

comment on function kernel.halt_tries is 'After a restore, stop every try.';
