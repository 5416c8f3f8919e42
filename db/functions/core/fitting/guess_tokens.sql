create or replace function kernel.guess_tokens(weight kernel.weight, sees_images boolean)
returns bigint
language sql immutable
as $$ select weight.text_bytes / 3 + case when sees_images then weight.image_tokens else 0 end $$;

comment on function kernel.guess_tokens is 'Tokens at three bytes each, which errs high for prose and code.';
