create or replace function kernel.refuse_damaged(hash text)
returns bytea
language plpgsql stable
as $$
begin
  raise 'the stored object % is damaged', hash
    using errcode = 'KJ854', hint = 'put the same file again, or restore a backup';
end $$;

comment on function kernel.refuse_damaged is 'Refuse to hand out bytes that fail their check.';
